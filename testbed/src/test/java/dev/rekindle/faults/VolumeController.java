package dev.rekindle.faults;

import dev.rekindle.api.Json;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.node.ObjectNode;

/**
 * Stands in for Kubernetes' volume controller and a provisioner. Like the real one, it gives a claim any free volume,
 * and makes a new volume for a claim whose reservation it has not seen yet.
 */
record VolumeController(Shelves shelves) {
    void offer(List<Step> steps) {
        for (Stored volume : shelves.volumes().all()) {
            String claimUid = volume.text("spec", "claimRef", "uid");
            if (claimUid.isEmpty() && !volume.phase().equals("Available")) {
                steps.add(new Step.Chore(
                        "the volume controller sees as Available", volume.name, () -> setPhase(volume, "Available")));
            } else if (!claimUid.isEmpty()
                    && !volume.phase().equals("Released")
                    && shelves.claims().all().stream().noneMatch(claim -> claim.uid.equals(claimUid))) {
                steps.add(new Step.Chore("the volume controller reclaims", volume.name, () -> reclaim(volume)));
            }
        }
        for (Stored claim : shelves.claims().all()) {
            if (claim.phase().equals("Pending")
                    && ((claim.text("spec", "volumeName").isEmpty()
                                    && !claim.at("spec").has("dataSourceRef"))
                            || volumeFor(claim).isPresent())) {
                steps.add(new Step.Chore(
                        "the volume controller binds",
                        claim.name,
                        () -> bind(volumeFor(claim).orElseGet(() -> provision(claim)), claim)));
            }
        }
    }

    private void setPhase(Stored volume, String phase) {
        shelves.volumes().edit(volume, json -> json.putObject("status").put("phase", phase));
    }

    private void reclaim(Stored volume) {
        if (volume.text("spec", "persistentVolumeReclaimPolicy").equals("Retain")) {
            setPhase(volume, "Released");
        } else {
            shelves.volumes().delete(volume);
        }
    }

    private Optional<Stored> volumeFor(Stored claim) {
        return shelves.volumes().all().stream()
                .filter(volume -> volume.text("spec", "claimRef", "uid").equals(claim.uid))
                .findFirst()
                .or(() -> freeVolumeFor(claim));
    }

    private Optional<Stored> freeVolumeFor(Stored claim) {
        return shelves.volumes().all().stream()
                .filter(volume -> volume.phase().equals("Available")
                        && volume.text("spec", "claimRef", "uid").isEmpty())
                .filter(volume -> List.of("", claim.name).contains(volume.text("spec", "claimRef", "name")))
                .filter(volume -> List.of("", volume.name).contains(claim.text("spec", "volumeName")))
                .findFirst();
    }

    private Stored provision(Stored claim) {
        return shelves.volumes()
                .create(Json.readYaml(
                        "{apiVersion: v1, kind: PersistentVolume, metadata: {name: pvc-%s}}".formatted(claim.uid),
                        ObjectNode.class));
    }

    private void bind(Stored volume, Stored claim) {
        String policy = volume.at("spec", "persistentVolumeReclaimPolicy").asString("Delete");
        shelves.volumes().edit(volume, json -> {
            json.putObject("status").put("phase", "Bound");
            json.putObject("spec")
                    .put("persistentVolumeReclaimPolicy", policy)
                    .putObject("claimRef")
                    .put("namespace", Flow.NAMESPACE)
                    .put("name", claim.name)
                    .put("uid", claim.uid);
        });
        shelves.claims().edit(claim, json -> {
            json.withObjectProperty("spec").put("volumeName", volume.name);
            json.putObject("status").put("phase", "Bound");
        });
    }
}
