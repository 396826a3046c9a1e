package dev.rekindle.faults;

import dev.rekindle.api.Json;
import dev.rekindle.kube.Channel;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.model.Meta;
import io.fabric8.kubernetes.api.model.batch.v1.Job;
import io.smallrye.mutiny.Uni;
import java.util.Map;
import java.util.function.Consumer;
import tools.jackson.databind.node.ArrayNode;

/** A mistake planted between the operator and its connection, so that the operator acts as if its code had it. */
enum Bug {
    /** It names each Job anew and starts it unrecorded, and so cannot find the one that it made before a crash. */
    RANDOM_JOB_NAMES(Flow.CHAIN, Fault.CRASH_AFTER_WRITE, "a second Job ran") {
        @Override
        Uni<String> send(Channel next, MemoryApi api, String method, String path, Object body) {
            if (body instanceof Job job) {
                job.getMetadata()
                        .setName(Meta.name(job) + "-" + api.shelf(Kind.JOB).version());
                job.getSpec().setSuspend(false);
                job.getSpec().setParallelism(1);
            }
            return next.send(method, path, body);
        }
    },
    /** It takes any end of a Job for a success. */
    ENDED_MEANS_SUCCEEDED(Flow.RESTORE, Fault.JOB_FAILS, "Completed with a step missing or failed") {
        @Override
        String read(String text) {
            return text.replace("\"type\":\"Failed\"", "\"type\":\"Complete\"");
        }
    },
    /** It deletes by name alone. */
    NO_PRECONDITIONS(Flow.CANCEL, Fault.REPLACED_CLAIM, "a claim with a user's data was deleted") {
        @Override
        Uni<String> send(Channel next, MemoryApi api, String method, String path, Object body) {
            return next.send(method, path, method.equals("DELETE") ? Map.of() : body);
        }
    },
    /** It reads a Backup as it first was, and so misses a namesake. */
    BACKUP_KNOWN_BY_NAME(Flow.RESTORE, Fault.REPLACED_BACKUP, "Completed from a Backup that was not pinned") {
        @Override
        Uni<String> send(Channel next, MemoryApi api, String method, String path, Object body) {
            return next.send(method, path, body)
                    .map(answer -> path.contains("/backups/")
                            ? api.shelf(Kind.BACKUP).history.get(0).after().toString()
                            : answer);
        }
    },
    /** It frees a volume, where it should reserve it, and relies on its own new claim to name that volume. */
    FREES_THE_VOLUME(Flow.ROLLBACK, Fault.RAISED_REPLICAS, "a volume was bound to the wrong claim") {
        @Override
        Uni<String> send(Channel next, MemoryApi api, String method, String path, Object body) {
            if (!path.contains("persistentvolumes/")
                    || body == null
                    || !Json.write(body).contains("/spec/claimRef")) {
                return super.send(next, api, method, path, body);
            }
            ArrayNode edits = Json.read(Json.write(body).replace("claimRef", "meantFor"), ArrayNode.class);
            edits.addObject().put("op", "remove").put("path", "/spec/claimRef");
            return super.send(next, api, method, path, edits);
        }

        @Override
        String read(String text) {
            return text.replace("meantFor", "claimRef");
        }
    },
    /** Once a BackupSource's Job has failed, it falls back on an empty volume. */
    FALLS_BACK_ON_EMPTY(Flow.POPULATE, Fault.JOB_FAILS, "a claim was bound before it was whole") {
        @Override
        Uni<String> send(Channel next, MemoryApi api, String method, String path, Object body) {
            boolean anyJobFailed = api.shelf(Kind.POD).history.stream()
                    .anyMatch(change -> change.object().phase().equals("Failed"));
            return next.send(method, path, body)
                    .map(answer -> anyJobFailed ? answer.replace("{\"data-db-0\":\"data\"}", "{}") : answer);
        }
    },
    /** It takes any end of a drill's check for a success. */
    CHECK_ALWAYS_PASSES(Flow.DRILL, Fault.JOB_FAILS, "Passed without a completed restore and a passed check") {
        @Override
        String read(String text) {
            return text.contains("DrillCheck") ? text.replace("\"type\":\"Failed\"", "\"type\":\"Complete\"") : text;
        }
    },
    /** It goes on from the newest version when a watch has expired, and lists nothing. */
    NO_LIST_AFTER_EXPIRY(Flow.RESTORE, Fault.DROPPED_EVENT, "it neither finishes nor names a blocker") {
        @Override
        String read(String text) {
            return text.startsWith("{\"type\":\"ERROR\"")
                    ? MemoryApi.event("BOOKMARK", "{\"metadata\":{\"resourceVersion\":\"999999\"}}")
                    : text;
        }
    };

    final Flow flow;
    final Fault shownBy;
    /** The rule that must catch it. */
    final String rule;

    Bug(Flow flow, Fault shownBy, String rule) {
        this.shownBy = shownBy;
        this.flow = flow;
        this.rule = rule;
    }

    Uni<String> send(Channel next, MemoryApi api, String method, String path, Object body) {
        return next.send(method, path, body).map(this::read);
    }

    String read(String text) {
        return text;
    }

    Channel plantedIn(Channel next, MemoryApi api) {
        return new Channel() {
            @Override
            public Uni<String> send(String method, String path, Object body) {
                return Bug.this.send(next, api, method, path, body);
            }

            @Override
            public Uni<Void> stream(String path, Consumer<String> onLine) {
                return next.stream(path, line -> onLine.accept(read(line)));
            }
        };
    }
}
