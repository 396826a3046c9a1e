package dev.rekindle.deploy;

import dev.rekindle.ops.AccountKey;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** The option that lets an OpsRequest of type Restore decrypt the account passwords in a Backup. */
final class AccountOptions {
    @Option(
            names = "--account-key-secret",
            paramLabel = "NAMESPACE/NAME[/KEY]",
            converter = Parser.class,
            description =
                    "The Secret with the key that decrypts the passwords in KubeBlocks' Backups. KEY is dataProtectionEncryptionKey unless given.",
            showDefaultValue = CommandLine.Help.Visibility.NEVER)
    private @Nullable AccountKey key;

    static final class Parser implements CommandLine.ITypeConverter<AccountKey> {
        @Override
        public AccountKey convert(String text) {
            try {
                return AccountKey.parse(text);
            } catch (IllegalArgumentException malformed) {
                throw new CommandLine.TypeConversionException(malformed.getMessage());
            }
        }
    }

    Optional<AccountKey> key() {
        return Optional.ofNullable(key);
    }
}
