package dev.rekindle.dp.importing.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import dev.rekindle.api.dataprotection.Backup;
import dev.rekindle.api.dataprotection.BackupAction;
import dev.rekindle.api.dataprotection.BackupRepo;
import dev.rekindle.api.dataprotection.BackupStatusBuilder;
import dev.rekindle.api.restore.internal.RestoreTime;
import dev.rekindle.dp.backup.plan.Retention;
import dev.rekindle.dp.backup.plan.ScriptReport;
import dev.rekindle.dp.backup.plan.Timetable;
import dev.rekindle.dp.plan.internal.ScriptResults;
import dev.rekindle.dp.plan.internal.Transfers;
import dev.rekindle.kube.model.Claims;
import dev.rekindle.kube.model.GoDuration;
import dev.rekindle.kube.model.internal.Cron;
import java.math.BigDecimal;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/**
 * Feeds our own parsers with damaged copies of good input. None may throw, and what one accepts must be usable. The seed
 * is fixed. {@code -Drekindle.fuzz} sets the number of inputs for each parser.
 */
class ParserFuzzTest {
    private static final int INPUTS = Integer.getInteger("rekindle.fuzz", 10_000);
    private static final Instant NOW = Instant.parse("2026-03-06T00:00:00Z");
    private static final List<String> PIECES = List.of(
            "",
            "0",
            "9",
            "00",
            "24",
            "60",
            "99",
            "9999",
            "2147483648",
            "9".repeat(19),
            "9".repeat(40),
            "-",
            "+",
            ".",
            ",",
            ":",
            "/",
            "*",
            " ",
            "\n",
            "\0",
            "e",
            "E",
            "e999",
            "Z",
            "T",
            "h",
            "y",
            "Ei",
            "%s",
            "$",
            "\\",
            "\"",
            Character.toString(0x663),
            Character.toString(0x1F525));
    private static final List<JsonNode> VALUES =
            Json.MAPPER.readTree("""
            [null, true, -1, 1e300, 9223372036854775807, "", "..", "/", [], [null], [{}], [[]], {}, {"a": null},
             "+999999999-12-31T23:59:59Z", "0000-01-01T00:00:00Z", "-0001-01-01T00:00:00Z"]""").valueStream().toList();

    private final Random random = new Random(1);

    private <T> T anyOf(List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }

    private String damaged(String text) {
        int from = random.nextInt(text.length() + 1);
        String once = text.substring(0, from)
                + anyOf(PIECES)
                + text.substring(Math.min(text.length(), from + random.nextInt(4)));
        return random.nextInt(3) == 0 ? damaged(once) : once;
    }

    /** Mostly this replaces one value, since most damage to the text is no JSON at all. */
    private String damagedJson(String json) {
        JsonNode tree = Json.MAPPER.readTree(json);
        for (int change = random.nextInt(3); change >= 0; change--) {
            replaceAValueIn(tree);
        }
        return random.nextInt(10) == 0 ? damaged(tree.toString()) : tree.toString();
    }

    private void replaceAValueIn(JsonNode parent) {
        if (parent.isEmpty()) {
            return;
        }
        int index = random.nextInt(parent.size());
        JsonNode child = parent.valueStream().toList().get(index);
        if (child.isContainer() && random.nextInt(4) > 0) {
            replaceAValueIn(child);
            return;
        }
        JsonNode value = child.isString() && random.nextBoolean()
                ? StringNode.valueOf(damaged(child.asString()))
                : anyOf(VALUES).deepCopy();
        if (parent instanceof ObjectNode object) {
            object.set(List.copyOf(object.propertyNames()).get(index), value);
        } else {
            ((ArrayNode) parent).set(index, value);
        }
    }

    /** The check says whether the input was accepted, which some of the inputs must be. */
    private void fuzz(UnaryOperator<String> damage, Predicate<String> check, String... samples) {
        Map<String, String> failures = new TreeMap<>();
        int accepted = 0;
        for (int run = 0; run < INPUTS; run++) {
            String input = damage.apply(anyOf(List.of(samples)));
            try {
                accepted += check.test(input) ? 1 : 0;
            } catch (RuntimeException | AssertionError failure) {
                String place = Stream.of(failure.getStackTrace())
                        .map(Object::toString)
                        .filter(frame -> frame.contains("dev.rekindle"))
                        .findFirst()
                        .orElse("");
                failures.putIfAbsent(failure.getClass().getSimpleName() + " at " + place, input);
            }
        }
        assertThat(failures).isEmpty();
        assertThat(accepted).isBetween(INPUTS / 100, INPUTS - 1);
    }

    /** The API server takes a time only if its year has four digits. */
    private static void assertStorable(Object value) {
        assertThat(Json.write(value))
                .doesNotContainPattern("\"(start|end|[a-z]+Timestamp|expiration)\":\"[-+]\\d+-\\d\\d-\\d\\dT");
    }

    @Test
    void times() {
        fuzz(
                this::damaged,
                text -> {
                    RestoreTime.parse("restoreTime", text);
                    Optional<Instant> moment = RestoreTime.momentIn(text);
                    moment.ifPresent(time ->
                            assertThat(RestoreTime.momentIn(time.toString())).contains(time));
                    return moment.isPresent();
                },
                "2026-03-05T14:00:00Z",
                "2026-03-05 14:00:00.123456+05:30",
                "9999-12-31 23:59:59-12",
                "0000-01-01T00:00:00+14:00");
    }

    @Test
    void durations() {
        fuzz(
                this::damaged,
                text -> {
                    Optional<Duration> period = GoDuration.parse(text)
                            .or(() -> Retention.period(text)
                                    .match(found -> found, wait -> Optional.empty(), refusal -> Optional.empty()));
                    period.ifPresent(length -> assertThat(NOW.plus(length)).isAfterOrEqualTo(NOW));
                    return period.isPresent();
                },
                "1h30m",
                "1.5s",
                "250ms",
                "999999999999h999999999999h",
                "1y6mo",
                "7d",
                "99999y");
    }

    @Test
    void schedules() {
        fuzz(
                this::damaged,
                text -> {
                    Timetable.interval(text);
                    Cron cron;
                    try {
                        cron = Cron.parse(text);
                    } catch (IllegalArgumentException refused) {
                        return false;
                    }
                    cron.next(NOW, NOW).ifPresent(next -> assertThat(next).isAfter(NOW));
                    cron.due(NOW.minusSeconds(86_400), NOW)
                            .ifPresent(due -> assertThat(due).isBeforeOrEqualTo(NOW));
                    return true;
                },
                "0 3 * * *",
                "*/5 1-4,22 1 jan-mar mon-fri",
                "CRON_TZ=Europe/Berlin 30 2 * * 0",
                "@every 1h",
                "@daily");
    }

    @Test
    void quantities() {
        fuzz(
                this::damaged,
                text -> {
                    Optional<BigDecimal> bytes = Claims.bytes(text);
                    bytes.ifPresent(amount -> assertThat(amount.toBigInteger()).isNotNegative());
                    return bytes.isPresent();
                },
                "1Gi",
                "1.5G",
                "100m",
                "1e3",
                "12345",
                "1E");
    }

    @Test
    void theReportsOfBackupScripts() {
        BackupAction action = Json.read("{\"name\": \"data\"}", BackupAction.class);
        fuzz(
                this::damagedJson,
                text -> {
                    Optional<ScriptReport> report = ScriptReport.parse(text);
                    report.map(found -> BackupStatusBuilder.builder()
                                    .actions(List.of(found.into(action)))
                                    .extras(found.extras())
                                    .build())
                            .map(ScriptReport::overlapped)
                            .ifPresent(status -> {
                                Transfers.of(status);
                                assertStorable(status);
                            });
                    return report.isPresent();
                },
                """
            {"totalSize": "1024", "timeRange": {"start": "2026-03-05T11:00:00Z", "end": "2026-03-05T12:00:00Z"}, "extras": [{"name": "a", "rekindle.dev/progress": "[]"}]}""");
    }

    @Test
    void theResultsOfRestoreScripts() {
        fuzz(
                this::damagedJson,
                text -> ScriptResults.parse("job", text)
                        .map(ScriptResults::describe)
                        .isPresent(),
                """
            {"stopped": "at 2026-03-05 12:00:00+00", "timeline": 2, "forStandbys": "0/3000060 2"}""");
    }

    @Test
    void importedMetadata() {
        BackupRepo repo = Json.readYaml(
                "{metadata: {name: new}, spec: {storageProviderRef: s3, accessMethod: Tool}}", BackupRepo.class);
        String record = "/prod/nightly/a/a-0/kubeblocks-backup.json";
        StoredFiles files = new StoredFiles(
                "/prod", "%s\t9\tnightly/a/a-0/data\n%1$s\t9\tnightly/a/a-0/kubeblocks-backup.json".formatted(NOW));
        RepositoryInventory inventory =
                new RepositoryInventory(new ImportSettings(repo, "prod", Optional.empty(), false), files, List.of());
        fuzz(
                this::damagedJson,
                text -> {
                    List<Backup> whole = inventory.findings(Map.of(record, "read " + text), Set.of(), Set.of()).stream()
                            .filter(Finding.Whole.class::isInstance)
                            .map(finding -> ((Finding.Whole) finding).backup())
                            .toList();
                    whole.forEach(backup -> assertThat(backup.end()).isPresent());
                    assertStorable(whole);
                    return !whole.isEmpty();
                },
                """
            {"metadata": {"name": "nightly", "uid": "u", "labels": {"dataprotection.kubeblocks.io/backup-type": "Full"}, "annotations": {"a": "b"}},
             "spec": {"backupPolicyName": "shop", "backupMethod": "m", "parameters": [{"name": "a", "value": "b"}]},
             "status": {"phase": "Running", "totalSize": "9", "backupMethod": {"name": "m", "actionSetName": "s"}, "actions": [{"name": "a", "phase": "Running"}],
              "startTimestamp": "2026-03-05T11:00:00Z", "timeRange": {"start": "2026-03-05T11:00:00Z", "end": "2026-03-05T12:00:00Z"}, "extras": [{"a": "b"}],
              "targets": [{"name": "a", "podSelector": {"strategy": "All"}, "selectedTargetPods": ["a-0"]}]}}""");
    }
}
