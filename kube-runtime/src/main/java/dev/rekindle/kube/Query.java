package dev.rekindle.kube;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;

/** Which objects of a kind to list or watch. An empty part selects everything. */
public record Query(String namespace, String labels, String fields) {
    public static Query in(String namespace) {
        return new Query(namespace, "", "");
    }

    public Query labelled(String label, String value) {
        return new Query(namespace, label + "=" + value, fields);
    }

    String encoded() {
        return "labelSelector=" + URLEncoder.encode(labels, UTF_8) + "&fieldSelector="
                + URLEncoder.encode(fields, UTF_8);
    }
}
