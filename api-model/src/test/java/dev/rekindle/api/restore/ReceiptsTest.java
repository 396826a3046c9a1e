package dev.rekindle.api.restore;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.api.Json;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ReceiptsTest {
    private static RestoreAction action(int index, String path, String padding) {
        return RestoreActionBuilder.builder()
                .name("prepareData-0")
                .index(index)
                .env(List.of(
                        new EnvReceipt("DP_BACKUP_NAME", "nightly", "plan", null),
                        new EnvReceipt("DP_BACKUP_BASE_PATH", path, "plan", null),
                        new EnvReceipt("PADDING", padding, "ActionSet", null)))
                .build();
    }

    @Test
    void laterReceiptsOfAStepStoreOnlyWhatDiffersAndReadBackWhole() {
        List<RestoreAction> given = List.of(action(0, "/b/db-0", "x"), action(1, "/b/db-1", "x"));
        List<RestoreAction> stored = Receipts.append(List.of(), given);

        assertThat(stored.get(1).env()).extracting(EnvReceipt::name).containsExactly("DP_BACKUP_BASE_PATH");
        assertThat(Receipts.of(stored.get(1), stored)).isEqualTo(given.get(1).env());
    }

    @Test
    void receiptsPastTheBudgetAreLeftOutAndSaySo() {
        List<RestoreAction> stored = Receipts.append(
                List.of(),
                IntStream.range(0, 256)
                        .mapToObj(index -> action(index, "/b", index + "x".repeat(2000)))
                        .toList());

        assertThat(stored).hasSize(256);
        assertThat(stored.get(0).envOmitted()).isNull();
        assertThat(stored.get(255).envOmitted()).isTrue();
        assertThat(stored.stream()
                        .mapToInt(action -> Json.write(action.env()).length())
                        .sum())
                .isLessThan(Receipts.BUDGET_BYTES);
    }
}
