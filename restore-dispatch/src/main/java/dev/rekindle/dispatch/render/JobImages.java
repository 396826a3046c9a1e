package dev.rekindle.dispatch.render;

/**
 * The images that Rekindle itself adds to Jobs.
 *
 * @param datasafed empty to add none
 * @param exec holds kubectl
 */
public record JobImages(String datasafed, String exec) {}
