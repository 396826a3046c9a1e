package dev.rekindle.dp.backup.plan.internal;

import dev.rekindle.api.decision.Problem;
import dev.rekindle.api.decision.Reason;

/** Says how to reach the storage of a provider that only KubeBlocks serves, through a provider that Rekindle serves. */
public final class UnservedProviders {
    private UnservedProviders() {}

    /** The remedy is always a new BackupRepo, because {@code spec.storageProviderRef} cannot be changed. */
    public static Problem refusal(String provider) {
        return Reason.UnsupportedField.because(
                "The provider %s needs KubeBlocks. %s".formatted(provider, remedy(provider)));
    }

    private static String remedy(String provider) {
        return switch (provider) {
            case "oss" -> asBucket("Alibaba", "oss-<region>.aliyuncs.com");
            case "cos" -> asBucket("TencentCOS", "cos.<region>.myqcloud.com");
            case "obs" -> asBucket("HuaweiOBS", "obs.<region>.myhuaweicloud.com");
            case "gcs-s3comp", "gcs" -> asBucket("GCS", "storage.googleapis.com");
            // The repository's check deletes its claim, and with any other policy the driver would empty the folder.
            case "nfs" ->
                "Create a StorageClass for nfs.csi.k8s.io with reclaimPolicy Retain, whose parameters server, share and subDir are this BackupRepo's nfsServer, nfsShare and nfsSubDir, and whose mountOptions are its nfsMountOptions. Then create a BackupRepo with {storageProviderRef: pvc, accessMethod: Mount, volumeCapacity: 100Gi, config: {storageClassName: <class>, accessMode: ReadWriteMany}}.";
            default ->
                "If the storage has an S3 API, create a BackupRepo with s3-compatible and its endpoint. If a StorageClass can mount the storage, create a BackupRepo with pvc and that storageClassName.";
        };
    }

    private static String asBucket(String vendor, String host) {
        return "For the same bucket, create a BackupRepo with {storageProviderRef: s3-compatible, accessMethod: Tool, config: {serviceProvider: %s, endpoint: 'https://%s', noCheckBucket: 'true'}}. Add this BackupRepo's credential, pathPrefix and config. If its config has an endpoint, keep that endpoint."
                .formatted(vendor, host);
    }
}
