package dev.rekindle.system.rig;

import io.vertx.core.Vertx;
import io.vertx.core.net.NetClient;
import io.vertx.core.net.NetServer;
import io.vertx.core.net.NetSocket;
import java.net.URI;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;

/** A TCP proxy on loopback, whose connections can be made to swallow everything without ever closing. */
public final class SilentProxy implements AutoCloseable {
    private final Vertx vertx = Vertx.vertx();
    private final AtomicInteger generation = new AtomicInteger();
    private final Set<NetSocket> open = ConcurrentHashMap.newKeySet();
    private final NetServer server;
    private volatile boolean down;

    public SilentProxy(URI target) {
        NetClient client = vertx.createNetClient();
        server = vertx.createNetServer()
                .connectHandler(near -> {
                    if (down) {
                        near.close();
                        return;
                    }
                    open.add(near);
                    int born = generation.get();
                    near.pause();
                    client.connect(target.getPort(), target.getHost()).onSuccess(far -> {
                        forward(near, far, born);
                        forward(far, near, born);
                    });
                })
                .listen(0, "127.0.0.1")
                .await();
    }

    private void forward(NetSocket from, NetSocket to, int born) {
        from.handler(bytes -> {
                    if (born == generation.get()) {
                        to.write(bytes);
                    }
                })
                .closeHandler(closed -> {
                    if (born == generation.get()) {
                        to.close();
                    }
                })
                .resume();
    }

    public String url() {
        return "https://127.0.0.1:" + server.actualPort();
    }

    /** The connections that exist go silent. New ones work. */
    public void silenceConnections() {
        generation.incrementAndGet();
    }

    /** While the proxy is down it closes every connection, as the host of a stopped server does. */
    public void setDown(boolean value) {
        down = value;
        if (value) {
            open.forEach(NetSocket::close);
        }
    }

    @Override
    public void close() {
        vertx.close().await();
    }
}
