package dev.rekindle.kube.connection.internal;

import io.fabric8.kubernetes.client.Config;
import java.net.MalformedURLException;
import java.net.URI;
import java.net.URL;

/**
 * Where the API server listens.
 *
 * @param root the path that every call begins with. It ends in a slash, and is longer behind a gateway such as Rancher
 */
record ServerAddress(boolean tls, String host, int port, String root) {

    static ServerAddress of(Config config) {
        try {
            URL url = URI.create(config.getMasterUrl()).toURL();
            return new ServerAddress(
                    url.getProtocol().equals("https"),
                    url.getHost(),
                    url.getPort() < 0 ? url.getDefaultPort() : url.getPort(),
                    url.getPath().replaceAll("/*$", "") + "/");
        } catch (MalformedURLException | IllegalArgumentException noUrl) {
            throw new KubeconfigException("The kubeconfig's server is not a URL. Write it as https://HOST:PORT.");
        }
    }
}
