package dev.rekindle.system.manual;

import dev.rekindle.testbed.Scratch;
import dev.rekindle.testbed.cluster.Checkout;
import java.util.Iterator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** One page of docs/guides. A line that starts with "$ " is a command, and the lines below it are its output. */
record Guide(String name, String text) {
    private static final Pattern STEP = Pattern.compile("(?ms)^\\$ ([^\n]+)\n(.*?)(?=^\\$ |^```)");

    /** A command, and the output that the page shows for it. */
    record Step(String command, String output) {}

    static Guide read(String name) {
        return new Guide(
                name, Scratch.read(Checkout.root().resolve("docs/guides").resolve(name)));
    }

    List<Step> steps() {
        return STEP.matcher(text)
                .results()
                .map(step -> new Step(step.group(1), step.group(2)))
                .toList();
    }

    /** The page's text, with these outputs in place of those that it shows. */
    String withOutputs(List<String> outputs) {
        Iterator<String> next = outputs.iterator();
        return STEP.matcher(text)
                .replaceAll(step -> Matcher.quoteReplacement("$ " + step.group(1) + "\n" + next.next()));
    }
}
