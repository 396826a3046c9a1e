package dev.rekindle.compatibility;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.Labels;
import dev.rekindle.cnpg.controller.HooksVerticle;
import dev.rekindle.deploy.Main;
import dev.rekindle.dispatch.DispatchVerticle;
import dev.rekindle.dp.restore.RestoreVerticle;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.GoDuration;
import dev.rekindle.kube.model.Names;
import dev.rekindle.ops.OpsVerticle;
import dev.rekindle.web.ProbeVerticle;
import japicmp.cmp.JApiCmpArchive;
import japicmp.cmp.JarArchiveComparator;
import japicmp.cmp.JarArchiveComparatorOptions;
import japicmp.model.AccessModifier;
import japicmp.model.JApiClass;
import japicmp.model.JApiCompatibility;
import java.io.ByteArrayInputStream;
import java.net.URI;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.stream.Stream;
import javassist.ClassPool;
import javassist.CtClass;
import javassist.Modifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Code that was compiled against a release must still link and compile. */
class PublicClassesTest {
    private static final List<Class<?>> ONE_OF_EACH_MODULE = List.of(
            Json.class,
            Kind.class,
            RestoreVerticle.class,
            DispatchVerticle.class,
            OpsVerticle.class,
            HooksVerticle.class,
            ProbeVerticle.class,
            Main.class);

    private static List<CtClass> classesIn(List<Path> archives) throws Exception {
        ClassPool pool = new ClassPool(true);
        List<CtClass> classes = new ArrayList<>();
        for (Path archive : archives) {
            try (FileSystem jar = Files.isDirectory(archive) ? null : FileSystems.newFileSystem(archive);
                    Stream<Path> files = Files.walk(jar == null ? archive : jar.getPath("/"))) {
                for (Path file :
                        files.filter(path -> path.toString().endsWith(".class")).toList()) {
                    classes.add(pool.makeClass(new ByteArrayInputStream(Files.readAllBytes(file))));
                }
            }
        }
        return classes;
    }

    private static List<CtClass> today() throws Exception {
        return classesIn(ONE_OF_EACH_MODULE.stream()
                .map(type -> Path.of(URI.create(
                        type.getProtectionDomain().getCodeSource().getLocation().toString())))
                .toList());
    }

    private static List<String> breaks(List<CtClass> today, Path folder) throws Exception {
        Path jar = folder.resolve("today.jar");
        try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar))) {
            for (CtClass type : today) {
                out.putNextEntry(new JarEntry(type.getName().replace('.', '/') + ".class"));
                out.write(type.toBytecode());
            }
        }
        JarArchiveComparatorOptions options = new JarArchiveComparatorOptions();
        options.setAccessModifier(AccessModifier.PROTECTED);
        options.getClassPathEntries().addAll(Release.libraries());
        return new JarArchiveComparator(options)
                        .compare(
                                Release.FIRST.jars().stream()
                                        .map(released -> new JApiCmpArchive(released.toFile(), "released"))
                                        .toList(),
                                List.of(new JApiCmpArchive(jar.toFile(), "today")))
                        .stream()
                        .filter(type -> !type.getFullyQualifiedName().contains(".internal.")
                                && type.getOldClass()
                                        .filter(old -> Modifier.isPublic(old.getModifiers()))
                                        .isPresent())
                        .flatMap(PublicClassesTest::breaksOf)
                        .toList();
    }

    private static Stream<String> breaksOf(JApiClass type) {
        String name = type.getFullyQualifiedName();
        return Stream.of(
                        breaksOf(name, type),
                        type.getInterfaces().stream()
                                .flatMap(implemented ->
                                        breaksOf(name + " as " + implemented.getFullyQualifiedName(), implemented)),
                        breaksOf(name + "'s superclass", type.getSuperclass()),
                        type.getConstructors().stream().flatMap(constructor -> breaksOf(name + ".<init>", constructor)),
                        type.getMethods().stream().flatMap(method -> breaksOf(name + "." + method.getName(), method)),
                        type.getFields().stream().flatMap(field -> breaksOf(name + "." + field.getName(), field)))
                .flatMap(all -> all);
    }

    private static Stream<String> breaksOf(String name, JApiCompatibility member) {
        return member.getCompatibilityChanges().stream()
                .filter(change -> !change.isBinaryCompatible() || !change.isSourceCompatible())
                .map(change -> name + ": " + change.getType());
    }

    @Test
    void everyPublicClassAndMemberOfTheReleaseRemains(@TempDir Path folder) throws Exception {
        assertThat(breaks(today(), folder)).isEmpty();
    }

    @Test
    void theGateCatchesARemovedMethodFieldAndClass(@TempDir Path folder) throws Exception {
        List<CtClass> today = today();
        Function<Class<?>, CtClass> named = wanted -> today.stream()
                .filter(type -> type.getName().equals(wanted.getName()))
                .findAny()
                .orElseThrow();
        named.apply(Names.class).removeMethod(named.apply(Names.class).getDeclaredMethod("uid8"));
        named.apply(Labels.class).removeField(named.apply(Labels.class).getField("ROLE"));
        today.remove(named.apply(GoDuration.class));

        assertThat(breaks(today, folder))
                .contains(
                        "dev.rekindle.kube.model.Names.uid8: METHOD_REMOVED",
                        "dev.rekindle.api.Labels.ROLE: FIELD_REMOVED",
                        "dev.rekindle.kube.model.GoDuration: CLASS_REMOVED");
    }
}
