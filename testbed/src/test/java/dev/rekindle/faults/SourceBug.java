package dev.rekindle.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.testbed.cluster.Checkout;
import java.io.File;
import java.io.IOException;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.tools.ToolProvider;

/** A mistake planted in the operator's source. The changed file is compiled, and the harness runs on it in a class loader of its own. */
enum SourceBug {
    JOB_KNOWN_BY_NAME(
            "dp/restore/internal/JobResults",
            "job.uid().equals(action.jobUid())",
            "true",
            Flow.RESTORE,
            Fault.REPLACED_JOB,
            "Completed with a step missing or failed"),
    CLAIM_KNOWN_BY_NAME(
            "dp/plan/Filling",
            "Meta.uid(claim).equals(uid) &&",
            "",
            Flow.CHAIN,
            Fault.REPLACED_CLAIM,
            "Completed with a step missing or failed"),
    RUN_NAMED_BY_THE_CLOCK(
            "dp/backup/plan/PeriodicSchedule",
            "NAME_SUFFIX.format(due)",
            "NAME_SUFFIX.format(entry.now())",
            Flow.SCHEDULE,
            Fault.CRASH_AFTER_WRITE,
            "a due run was taken twice"),
    FAILED_STEP_COUNTS(
            "dp/backup/internal/BackupTask",
            "next.failed(task, failure.message(),",
            "next.completed(task, ScriptReport.NONE,",
            Flow.SCHEDULE,
            Fault.JOB_FAILS,
            "a Completed Backup lacks its files"),
    WINDOWS_HOLD_NOTHING(
            "dp/backup/internal/BackupHolds",
            "return dependent.isPresent()",
            "return false",
            Flow.RETENTION,
            Fault.STALE_CACHE,
            "files were deleted that a window needs"),
    DRILLS_HOLD_NOTHING(
            "dp/backup/internal/BackupHolds",
            "caches.blind(Kind.DRILL)",
            "true",
            Flow.DRILLED_DELETION,
            Fault.STALE_CACHE,
            "files were deleted that a drill needs");

    private final String type;
    private final String sound;
    private final String faulty;
    final Flow flow;
    final Fault shownBy;

    /** The rule that must catch it. */
    final String rule;

    SourceBug(String type, String sound, String faulty, Flow flow, Fault shownBy, String rule) {
        this.type = "dev/rekindle/" + type;
        this.sound = sound;
        this.faulty = faulty;
        this.flow = flow;
        this.shownBy = shownBy;
        this.rule = rule;
    }

    /** Gives a loader of all Rekindle's classes, the harness among them, with the bug. */
    URLClassLoader plantIn(Path folder) throws IOException {
        String source = Files.readString(Checkout.root().resolve("dp-controller/src/main/java/" + type + ".java"));
        assertThat(source).as("The place of the bug " + this).containsOnlyOnce(sound);
        Path changed =
                Files.writeString(folder.resolve(Path.of(type + ".java").getFileName()), source.replace(sound, faulty));
        String classPath = System.getProperty("java.class.path");
        assertThat(ToolProvider.getSystemJavaCompiler()
                        .run(
                                null,
                                null,
                                null,
                                "-proc:none",
                                "-parameters",
                                "-nowarn",
                                "-cp",
                                classPath,
                                "-d",
                                folder.toString(),
                                changed.toString()))
                .isZero();

        List<URL> places = new ArrayList<>(List.of(folder.toUri().toURL()));
        for (String entry : classPath.split(File.pathSeparator)) {
            places.add(Path.of(entry).toUri().toURL());
        }
        ClassLoader libraries = new ClassLoader(SourceBug.class.getClassLoader()) {
            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                if (name.startsWith("dev.rekindle.")) {
                    throw new ClassNotFoundException(name);
                }
                return super.loadClass(name, resolve);
            }
        };
        return new URLClassLoader(places.toArray(URL[]::new), libraries);
    }
}
