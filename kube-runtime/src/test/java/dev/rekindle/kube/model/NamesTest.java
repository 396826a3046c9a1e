package dev.rekindle.kube.model;

import static org.assertj.core.api.Assertions.assertThat;

import net.jqwik.api.Example;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.Chars;
import net.jqwik.api.constraints.StringLength;

class NamesTest {
    @Property(seed = "10")
    void d10NamesAreValidAndDistinctAtAnyLength(
            @ForAll @Chars({'a', 'z', '0', '-', '.'}) @StringLength(max = 300) String before,
            @ForAll @Chars({'a', '-'}) @StringLength(max = 300) String after) {
        String one = Names.fit(before + "1" + after);
        assertThat(one).matches("[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?").isNotEqualTo(Names.fit(before + "2" + after));
    }

    @Example
    void aNameThatFitsStaysAsItIs() {
        assertThat(Names.fit("restore-nightly-0")).isEqualTo("restore-nightly-0");
    }
}
