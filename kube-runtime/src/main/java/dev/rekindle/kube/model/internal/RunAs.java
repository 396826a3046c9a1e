package dev.rekindle.kube.model.internal;

import static java.util.Objects.requireNonNullElse;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.api.dataprotection.ActionSet;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.kube.model.Meta;
import dev.rekindle.kube.model.Text;
import io.fabric8.kubernetes.api.model.Container;
import io.fabric8.kubernetes.api.model.HasMetadata;
import io.fabric8.kubernetes.api.model.Pod;
import io.fabric8.kubernetes.api.model.PodSecurityContext;
import io.fabric8.kubernetes.api.model.PodSecurityContextBuilder;
import io.fabric8.kubernetes.api.model.PodSpec;
import io.fabric8.kubernetes.api.model.SecurityContext;
import io.fabric8.kubernetes.api.model.SecurityContextBuilder;
import io.fabric8.kubernetes.api.model.Volume;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The user that a Job runs as.
 *
 * @param user null if the cluster assigns the user, as OpenShift does
 * @param fsGroup the group to which the kubelet gives the Job's volumes
 */
public record RunAs(
        @Nullable Long user, @Nullable Long group, @Nullable Long fsGroup) {
    public static final RunAs ROOT = new RunAs(0L, null, null);
    public static final RunAs ASSIGNED = new RunAs(null, null, null);

    /** The user of datasafed's image, for a Job that has no database's user to take. */
    public static final RunAs NOBODY = new RunAs(65532L, 65532L, 65532L);

    private static final String OPENSHIFT_CONSTRAINT = "openshift.io/scc";
    private static final Pattern NUMBERS = Pattern.compile("(\\d{1,10})(?::(\\d{1,10})?(?::(\\d{1,10}))?)?");

    /**
     * The user of a database's Pod. That is root if any of its containers may run as root, since such a Pod often needs
     * root to prepare its volumes, and if its spec does not say which user the database runs as.
     */
    public static RunAs of(Pod database) {
        if (Meta.annotation(database, OPENSHIFT_CONSTRAINT).orElse("").startsWith("restricted")) {
            return ASSIGNED;
        }
        PodSpec spec = database.getSpec();
        PodSecurityContext ofPod = requireNonNullElse(spec.getSecurityContext(), new PodSecurityContext());
        SecurityContext main = effective(databaseContainer(spec), ofPod);
        boolean hasRoot = Stream.concat(spec.getInitContainers().stream(), spec.getContainers().stream())
                .map(container -> effective(container, ofPod))
                .anyMatch(RunAs::mayBeRoot);
        return hasRoot || main.getRunAsUser() == null
                ? ROOT
                : new RunAs(main.getRunAsUser(), main.getRunAsGroup(), ofPod.getFsGroup());
    }

    /** The first container that mounts a claim. The Pod's very first container may be a mesh's proxy. */
    private static Container databaseContainer(PodSpec spec) {
        List<String> claims = spec.getVolumes().stream()
                .filter(volume -> volume.getPersistentVolumeClaim() != null)
                .map(Volume::getName)
                .toList();
        return spec.getContainers().stream()
                .filter(container ->
                        container.getVolumeMounts().stream().anyMatch(mount -> claims.contains(mount.getName())))
                .findFirst()
                .orElse(spec.getContainers().get(0));
    }

    private static SecurityContext effective(Container container, PodSecurityContext ofPod) {
        return Overlay.of(Json.convert(ofPod, SecurityContext.class), container.getSecurityContext());
    }

    private static boolean mayBeRoot(SecurityContext context) {
        return context.getRunAsUser() == null
                ? !Boolean.TRUE.equals(context.getRunAsNonRoot())
                : context.getRunAsUser() == 0;
    }

    /**
     * The user of a script that works beside a running database, on the files of a Backup. In a mounted repository, the
     * files of a Backup that root stored may be closed to every other user.
     */
    public static Verdict<RunAs> beside(Pod database, ActionSet actionSet, Backup backup, @Nullable BackupRepo repo) {
        if (needsRoot(actionSet)) {
            return Verdict.go(ROOT);
        }
        return repo != null && repo.mounted()
                ? recordedOn(backup).map(recorded -> recorded.isRoot() ? ROOT : of(database))
                : Verdict.go(of(database));
    }

    /** An ActionSet's scripts run as root unless it says that they need not, since addons' scripts expect root. */
    public static boolean needsRoot(ActionSet actionSet) {
        return !Meta.annotation(actionSet, Labels.NON_ROOT).equals(Optional.of("true"));
    }

    /** Reads the annotation {@link Labels#RUN_AS}. Without it the user is root. */
    public static Verdict<RunAs> recordedOn(HasMetadata object) {
        String text = Meta.annotation(object, Labels.RUN_AS).orElse("root").strip();
        return parse(text)
                .map(Verdict::go)
                .orElseGet(() -> Verdict.refuse(
                        Reason.InvalidSpec,
                        "The annotation %s of %s %s is \"%s\", which names no user. Write root, assigned, or numbers as in UID, UID:GID or UID:GID:FSGROUP."
                                .formatted(
                                        Labels.RUN_AS, object.getKind(), Meta.name(object), Text.shorten(text, 60))));
    }

    /** Reads what {@link #text} writes. */
    public static Optional<RunAs> parse(String text) {
        Matcher numbers = NUMBERS.matcher(text);
        if (numbers.matches() && Stream.of(text.split(":")).allMatch(RunAs::isWithinRange)) {
            return Optional.of(new RunAs(number(numbers.group(1)), number(numbers.group(2)), number(numbers.group(3))));
        }
        return Stream.of(ROOT, ASSIGNED)
                .filter(named -> named.text().equals(text))
                .findFirst();
    }

    /** Kubernetes refuses a Pod with a larger ID. */
    private static boolean isWithinRange(String digits) {
        return digits.isEmpty() || Long.parseLong(digits) <= Integer.MAX_VALUE;
    }

    private static @Nullable Long number(@Nullable String digits) {
        return digits == null ? null : Long.valueOf(digits);
    }

    /** The value for the annotation {@link Labels#RUN_AS}. */
    public String text() {
        if (user == null) {
            return "assigned";
        }
        return isRoot()
                ? "root"
                : "%s:%s:%s"
                        .formatted(user, Objects.toString(group, ""), Objects.toString(fsGroup, ""))
                        .replaceAll(":+$", "");
    }

    public boolean isRoot() {
        return user != null && user == 0;
    }

    /** For a Job that needs no particular user. */
    public RunAs orNobody() {
        return isRoot() ? NOBODY : this;
    }

    /** The Pod's security context. For any user but root, it meets the restricted Pod Security standard. */
    PodSecurityContextBuilder podContext() {
        PodSecurityContextBuilder context = new PodSecurityContextBuilder().withRunAsUser(user);
        return isRoot()
                ? context
                : context.withRunAsNonRoot(true)
                        .withRunAsGroup(group)
                        .withFsGroup(volumeGroup())
                        .withNewSeccompProfile(null, "RuntimeDefault");
    }

    /** A new volume belongs to root, so a Job needs a group for its volumes even if its database has none. */
    private @Nullable Long volumeGroup() {
        return Stream.of(fsGroup, group, user)
                .filter(Objects::nonNull)
                .findFirst()
                .orElse(null);
    }

    /** Whether this is a database's own user. Files that any other user wrote would be closed to that database. */
    private boolean isBinding() {
        return user != null && !isRoot() && !equals(NOBODY);
    }

    /** Puts a database's user back, where the administrator's template has named another. */
    PodSecurityContextBuilder keptIn(PodSecurityContext merged) {
        return isBinding()
                ? merged.edit().withRunAsUser(user).withRunAsGroup(group).withFsGroup(volumeGroup())
                : merged.edit();
    }

    Container keptIn(Container merged) {
        return isBinding()
                ? merged.edit()
                        .editOrNewSecurityContext()
                        .withRunAsUser(null)
                        .withRunAsGroup(null)
                        .endSecurityContext()
                        .build()
                : merged;
    }

    SecurityContext containerContext() {
        return isRoot()
                ? new SecurityContext()
                : new SecurityContextBuilder()
                        .withAllowPrivilegeEscalation(false)
                        .withNewCapabilities()
                        .withDrop("ALL")
                        .endCapabilities()
                        .build();
    }
}
