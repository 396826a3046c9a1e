package dev.rekindle.cnpg.sidecar;

import static java.util.Objects.requireNonNullElse;

import com.google.protobuf.InvalidProtocolBufferException;
import com.google.protobuf.Message;
import dev.rekindle.cnpg.plan.PluginException;
import dev.rekindle.cnpg.wire.BackupWire;
import dev.rekindle.kube.model.Text;
import java.util.Base64;
import org.jspecify.annotations.Nullable;

/**
 * The JSON with which the primary's sidecar answers a standby's request for a backup.
 *
 * @param taken the answer for CloudNativePG in base64, if the backup succeeded
 */
record RelayAnswer(
        @Nullable String taken,
        PluginException.@Nullable Code code,
        @Nullable String message) {
    static RelayAnswer success(Message taken) {
        return new RelayAnswer(Base64.getEncoder().encodeToString(taken.toByteArray()), null, null);
    }

    static RelayAnswer failure(Throwable failure) {
        return failure instanceof PluginException known
                ? new RelayAnswer(null, known.code(), known.getMessage())
                : new RelayAnswer(null, PluginException.Code.UNAVAILABLE, Text.describe(failure));
    }

    BackupWire.Taken orThrow(String primary) throws InvalidProtocolBufferException {
        if (taken == null) {
            throw new PluginException(
                    requireNonNullElse(code, PluginException.Code.UNAVAILABLE),
                    "The backup failed on the primary, %s. %s".formatted(primary, message));
        }
        return BackupWire.Taken.parseFrom(Base64.getDecoder().decode(taken));
    }
}
