/** The Restore kind. Its spec has the fields of KubeBlocks' Restore, and a few more. */
@NullMarked
package dev.rekindle.api.restore;

import org.jspecify.annotations.NullMarked;
