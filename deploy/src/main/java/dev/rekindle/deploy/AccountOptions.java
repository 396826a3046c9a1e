package dev.rekindle.deploy;

import dev.rekindle.ops.AccountKey;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Option;

/** The option that lets a request of type Restore bring passwords back. */
final class AccountOptions {
    @Option(
            names = "--account-key-secret",
            paramLabel = "NAMESPACE/NAME[/KEY]",
            converter = Parser.class,
            description =
                    "Holds the key of the passwords in KubeBlocks' Backups. KEY is dataProtectionEncryptionKey unless given.",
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
