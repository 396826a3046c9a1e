/** Pure decisions of the plugin that are not part of the public API. */
@NullMarked
package dev.rekindle.cnpg.plan.internal;

import org.jspecify.annotations.NullMarked;
