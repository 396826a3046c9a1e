package dev.rekindle.faults;

import dev.rekindle.kube.KubeApi;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** Schedules differ in their order and meet the same few answers, so each is decoded once for all. */
final class Decoded implements KubeApi.Decoder {
    static final Decoded ONCE = new Decoded();

    /** Later answers are the rare ones. */
    private static final int MOST = 20_000;

    private record Answer(String text, Class<?> type) {
        Object decode() {
            return EACH_TIME.read(text, type);
        }
    }

    private final Map<Answer, Object> objects = new ConcurrentHashMap<>();

    @Override
    public <T> T read(String text, Class<T> type) {
        Answer answer = new Answer(text, type);
        Object known = objects.size() < MOST ? objects.computeIfAbsent(answer, Answer::decode) : objects.get(answer);
        return type.cast(known == null ? answer.decode() : known);
    }

    /** The answers whose object a reader has changed, which would let one schedule affect another. Forgets them all. */
    List<String> changed() {
        List<String> changed = objects.entrySet().parallelStream()
                .filter(entry -> !entry.getValue().equals(entry.getKey().decode()))
                .map(entry -> entry.getKey().text())
                .toList();
        objects.clear();
        return changed;
    }
}
