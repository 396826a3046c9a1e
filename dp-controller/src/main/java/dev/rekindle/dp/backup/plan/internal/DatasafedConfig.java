package dev.rekindle.dp.backup.plan.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElseGet;
import static java.util.stream.Collectors.joining;

import java.io.ByteArrayOutputStream;
import java.util.Arrays;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Writes and reads datasafed's configuration file, which datasafed parses with gopkg.in/ini.v1. That format has no
 * escapes, so a value that the parser would change is put between quotes. Every other value stays bare, because some
 * addons' scripts read the file with grep. White space around a value is not part of the value.
 */
public final class DatasafedConfig {
    /** White space that the parser trims though {@link String#strip} does not, and bytes that may encode some. */
    private static final String TRIMMED = "[\\p{Z}\\p{Cc}\\p{Cs}]";

    /** Finds a comment, a line break, a continued line, quotes that the parser removes, or white space at an end. */
    private static final Pattern NEEDS_QUOTES = Pattern.compile(
            "(?s)[#;\n]|\\\\\\z|^(`|\"\"\")|^\"[^\"]*\"\\z|^'[^']*'\\z|^" + TRIMMED + "|" + TRIMMED + "\\z");

    private static final Pattern OPTION = Pattern.compile("(?dms)^(\\w+) = (?:(\"\"\"|`)(.*?)\\2|([^\n]*))$");

    /** In the text, a byte that is not UTF-8 is this lone surrogate plus the byte. No valid text has a lone surrogate. */
    private static final int RAW_BYTE = 0xDC00;

    private DatasafedConfig() {}

    /** Gives the file's text, without the options that are empty. Every value must be one that it {@link #canHold}. */
    public static String write(Map<String, String> options) {
        return options.entrySet().stream()
                .filter(option -> !option.getValue().isEmpty())
                .map(option -> option.getKey() + " = " + written(option.getValue()) + "\n")
                .collect(joining("", "[storage]\n", ""));
    }

    /** The only value that the format cannot hold has both kinds of quotes before its last line break. */
    public static boolean canHold(String value) {
        return quoteFor(value.strip()).isPresent();
    }

    /** Gives one option's value from a text that {@link #write} made. */
    public static Optional<String> read(String text, String name) {
        return OPTION.matcher(text)
                .results()
                .filter(option -> option.group(1).equals(name))
                .map(option -> requireNonNullElseGet(option.group(3), () -> option.group(4)))
                .findFirst();
    }

    private static String written(String value) {
        String content = value.strip();
        if (!NEEDS_QUOTES.matcher(content).find()) {
            return value;
        }
        String quote = quoteFor(content).orElseThrow();
        return quote + content + quote;
    }

    /**
     * The parser ends a value on the first line that has the closing quote, at that line's last such quote. Double
     * quotes are preferred, because an addon that gives the line to a shell would run what is between backticks.
     */
    private static Optional<String> quoteFor(String value) {
        String earlierLines = value.substring(0, value.lastIndexOf('\n') + 1);
        return Stream.of("\"\"\"", "`")
                .filter(quote -> !earlierLines.contains(quote))
                .findFirst();
    }

    /** Turns any bytes into text from which {@link #bytesOf} gives the same bytes. */
    public static String textOf(byte[] bytes) {
        String text = new String(bytes, UTF_8);
        if (Arrays.equals(text.getBytes(UTF_8), bytes)) {
            return text;
        }
        return IntStream.range(0, bytes.length)
                .map(index -> Byte.toUnsignedInt(bytes[index]))
                .mapToObj(unsigned -> Character.toString(unsigned < 0x80 ? unsigned : RAW_BYTE + unsigned))
                .collect(joining());
    }

    /** Encodes text as UTF-8, except for the bytes that {@link #textOf} could not decode, which it puts back. */
    public static byte[] bytesOf(String text) {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        text.codePoints().mapToObj(DatasafedConfig::encode).forEach(bytes::writeBytes);
        return bytes.toByteArray();
    }

    private static byte[] encode(int codePoint) {
        return (codePoint & ~0xFF) == RAW_BYTE
                ? new byte[] {(byte) codePoint}
                : Character.toString(codePoint).getBytes(UTF_8);
    }
}
