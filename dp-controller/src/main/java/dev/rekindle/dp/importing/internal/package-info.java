/** Decides which Backups a repository holds, for {@code rekindle import}. The command line does the reading and the writing. */
@NullMarked
package dev.rekindle.dp.importing.internal;

import org.jspecify.annotations.NullMarked;
