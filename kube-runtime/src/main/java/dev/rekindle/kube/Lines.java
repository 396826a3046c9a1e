package dev.rekindle.kube;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.function.Consumer;

/** Cuts a byte stream into lines, wherever its chunks happen to end. */
final class Lines {
    private final ByteArrayOutputStream line = new ByteArrayOutputStream();
    private final Consumer<String> onLine;

    Lines(Consumer<String> onLine) {
        this.onLine = onLine;
    }

    void accept(ByteBuffer chunk) {
        byte[] bytes = new byte[chunk.remaining()];
        chunk.get(bytes);
        int start = 0;
        for (int i = 0; i < bytes.length; i++) {
            if (bytes[i] == '\n') {
                line.write(bytes, start, i - start);
                String complete = line.toString(UTF_8);
                line.reset();
                start = i + 1;
                onLine.accept(complete);
            }
        }
        line.write(bytes, start, bytes.length - start);
    }
}
