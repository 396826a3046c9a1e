/** Pure functions of Kubernetes objects, shared by the controllers' planners. */
@NullMarked
package dev.rekindle.kube.model;

import org.jspecify.annotations.NullMarked;
