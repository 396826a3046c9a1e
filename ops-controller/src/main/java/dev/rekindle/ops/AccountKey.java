package dev.rekindle.ops;

import static dev.rekindle.api.decision.Verdict.go;
import static dev.rekindle.api.decision.Verdict.refuse;
import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.ObjectKey;
import dev.rekindle.api.decision.Reason;
import dev.rekindle.api.decision.Verdict;
import dev.rekindle.api.ops.OpsRequest;
import dev.rekindle.kube.Kind;
import dev.rekindle.kube.KubeApi;
import dev.rekindle.kube.internal.Step;
import dev.rekindle.kube.model.Names;
import dev.rekindle.ops.plan.Account;
import io.fabric8.kubernetes.api.model.Secret;
import io.smallrye.common.annotation.CheckReturnValue;
import io.smallrye.mutiny.Uni;
import java.util.Base64;
import java.util.List;
import java.util.Optional;

/** Where the key lies that KubeBlocks encrypted a Backup's passwords with. Only the administrator can name it. */
public record AccountKey(ObjectKey secret, String key) {

    /**
     * Reads {@code NAMESPACE/NAME} or {@code NAMESPACE/NAME/KEY}. The default key is the one that KubeBlocks' chart
     * uses.
     */
    public static AccountKey parse(String text) {
        String[] parts = text.split("/", -1);
        if (parts.length < 2 || parts.length > 3 || !Names.isValid(parts[0]) || !Names.isValid(parts[1])) {
            throw new IllegalArgumentException("write it as NAMESPACE/NAME or NAMESPACE/NAME/KEY");
        }
        return new AccountKey(
                new ObjectKey(parts[0], parts[1]), parts.length == 3 ? parts[2] : "dataProtectionEncryptionKey");
    }

    /**
     * Decrypts the password of every account, and gives the Secrets to create. It refuses if the key is missing or
     * wrong.
     */
    @CheckReturnValue
    public static Uni<Verdict<List<Secret>>> unlock(
            Optional<AccountKey> source, KubeApi api, OpsRequest request, List<Account> accounts) {
        if (accounts.isEmpty()) {
            return just(go(List.of()));
        }
        if (source.isEmpty()) {
            return just(
                    refuse(
                            Reason.AccountKeyMissing,
                            "The Backup holds encrypted passwords, and the operator has no key for them. Give it --account-key-secret, naming the Secret with KubeBlocks' dataProtectionEncryptionKey, then create the request again."));
        }
        AccountKey location = source.orElseThrow();
        return Step.from(api.get(Kind.SECRET, location.secret))
                .decide(location::valueIn)
                .decide(value -> Verdict.all(accounts.stream()
                        .map(account -> location.decrypt(account, request, value))
                        .toList()))
                .verdict();
    }

    private Verdict<byte[]> valueIn(Optional<Secret> found) {
        String missing =
                "Secret %s does not exist or has no key %s, and the Backup's passwords need it. Create it, then create the request again."
                        .formatted(secret, key);
        return found.map(present -> present.getData().get(key))
                .map(encoded -> go(Base64.getDecoder().decode(encoded)))
                .orElseGet(() -> refuse(Reason.AccountKeyMissing, missing));
    }

    private Verdict<Secret> decrypt(Account account, OpsRequest request, byte[] value) {
        return account.secret(request, value)
                .map(Verdict::go)
                .orElseGet(() -> refuse(
                        Reason.AccountKeyWrong,
                        "The key in Secret %s does not decrypt the password of account %s. Use the key of the KubeBlocks that took the Backup, then create the request again."
                                .formatted(secret, account.user())));
    }
}
