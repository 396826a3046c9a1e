package dev.rekindle.kube;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

class LinesTest {
    @Property(seed = "1")
    void linesSurviveAnyChunkingEvenInsideACharacter(@ForAll @IntRange(min = 1, max = 20) int size) {
        byte[] bytes = "größe\n数据库\nunfinished".getBytes(UTF_8);
        List<String> seen = new ArrayList<>();
        Lines lines = new Lines(seen::add);
        for (int at = 0; at < bytes.length; at += size) {
            lines.accept(ByteBuffer.wrap(bytes, at, Math.min(size, bytes.length - at)));
        }
        assertThat(seen).containsExactly("größe", "数据库");
    }
}
