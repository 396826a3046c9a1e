package dev.rekindle.testbed;

import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Pods;
import java.util.Map;

/**
 * MinIO in a Pod, over TLS, with the bucket "backups". Its Secret has the same name, and the keys id, secret and
 * tls.crt.
 */
public record ObjectStore(Space space, String name) {
    public static final String ACCESS_KEY = "testbed-access-id";
    /** Unless it is quoted, the # starts a comment in datasafed's configuration. */
    public static final String SECRET_KEY = "testbed#secret-key";

    private static final String RESUME =
            ": >/data/log; touch /data/on; until grep -q ^API: /data/log; do sleep 0.1; done";

    public static ObjectStore start(Space space, String name, String image) {
        return start(space, name, image, "512Mi");
    }

    /** Starts a store that holds at most this much, such as 4Gi. */
    public static ObjectStore start(Space space, String name, String image, String size) {
        return start(space, name, image, size, SECRET_KEY);
    }

    /** Starts a store with a secret key of its own. */
    public static ObjectStore start(Space space, String name, String image, String size, String secretKey) {
        ObjectStore store = new ObjectStore(space, name);
        try (Scratch scratch = Scratch.create()) {
            SelfSigned.create(scratch.path(), name, store.host()).store(space, name);
        }
        space.patch(Kind.SECRET, name, "{stringData: {id: %s, secret: %s}}".formatted(ACCESS_KEY, secretKey));
        space.apply(
                Resources.text(ObjectStore.class, "object-store.yaml"),
                Map.of("name", name, "image", image, "size", size));
        space.await(Kind.POD, name, Pods::available);
        store.resume();
        return store;
    }

    public String host() {
        return name + "." + space.name() + ".svc";
    }

    /** Stops MinIO. Connections are refused until the store is resumed. */
    public void stop() {
        shell("rm /data/on; kill -9 $(cat /data/pid); while [ -e /data/pid ]; do sleep 0.1; done");
    }

    public void resume() {
        shell(RESUME);
    }

    /** Resumes MinIO without creating the bucket's folder, which every other method creates. */
    public void resumeWithoutBucket() {
        space.exec(name, "sh", "-ec", RESUME);
    }

    /** Frees the space of overwritten and deleted objects, which MinIO otherwise keeps for five minutes. */
    public void emptyTrash() {
        shell("rm -rf ../.minio.sys/tmp/.trash/*");
    }

    /** Runs a script in the bucket's folder, where each object is a folder. */
    public String shell(String script) {
        return space.exec(name, "sh", "-ec", "mkdir -p /data/drive/backups; cd /data/drive/backups; " + script);
    }
}
