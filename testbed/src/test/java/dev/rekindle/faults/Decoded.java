package dev.rekindle.faults;

import dev.rekindle.kube.KubeApi;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;

/** Schedules differ in their order and meet the same few answers, so each is decoded once for all. */
final class Decoded implements KubeApi.Decoder {
    static final Decoded ONCE = new Decoded();

    /** Later answers are the rare ones. */
    private static final int MOST = 30_000;

    private sealed interface Answer {
        Object decode();
    }

    private record Text(String text, Class<?> type) implements Answer {
        @Override
        public Object decode() {
            return EACH_TIME.read(text, type);
        }
    }

    private record Item<T>(JsonNode tree, Class<T> type, Consumer<? super T> trim) implements Answer {
        @Override
        public Object decode() {
            return EACH_TIME.read(tree, type, trim);
        }
    }

    private final Map<Answer, Object> objects = new ConcurrentHashMap<>();

    @Override
    public <T> T read(String text, Class<T> type) {
        return type.cast(objectOf(new Text(text, type)));
    }

    @Override
    public <T> T read(JsonNode item, Class<T> type, Consumer<? super T> trim) {
        return type.cast(objectOf(new Item<>(item, type, trim)));
    }

    private Object objectOf(Answer answer) {
        Object known = objects.size() < MOST ? objects.computeIfAbsent(answer, Answer::decode) : objects.get(answer);
        return known == null ? answer.decode() : known;
    }

    /** The answers whose object a reader has changed, which would let one schedule affect another. Forgets them all. */
    List<String> changed() {
        List<String> changed = objects.entrySet().parallelStream()
                .filter(entry -> !entry.getValue().equals(entry.getKey().decode()))
                .map(entry -> entry.getKey().toString())
                .toList();
        objects.clear();
        return changed;
    }
}
