/** The OpsRequest kind. Its fields, phases and conditions are those of KubeBlocks' OpsRequest. */
@NullMarked
package dev.rekindle.api.ops;

import org.jspecify.annotations.NullMarked;
