package dev.rekindle.testbed.bench;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/**
 * A TCP proxy that makes a server seem far away, without limiting its bandwidth. It runs in a Pod, where it has only this
 * one class file and the module java.base.
 */
public final class LatencyProxy {
    private LatencyProxy() {}

    /** The arguments are the port to listen on, the server's host and port, and the round trip in milliseconds. */
    public static void main(String[] args) throws IOException {
        InetSocketAddress server = new InetSocketAddress(args[1], Integer.parseInt(args[2]));
        long roundTrip = Long.parseLong(args[3]);
        try (ServerSocket listener = new ServerSocket(Integer.parseInt(args[0]))) {
            while (true) {
                Socket client = listener.accept();
                // TCP's own handshake takes a round trip too.
                CompletableFuture.delayedExecutor(roundTrip, TimeUnit.MILLISECONDS)
                        .execute(new Thread(() -> serve(client, server, roundTrip))::start);
            }
        }
    }

    private static void serve(Socket client, InetSocketAddress address, long roundTrip) {
        try (client;
                Socket server = new Socket(address.getAddress(), address.getPort())) {

            Thread answers = new Thread(() -> forward(server, client, roundTrip / 2));
            answers.start();
            forward(client, server, roundTrip / 2);
            answers.join();
        } catch (IOException | InterruptedException failure) {
            System.err.println("A connection failed: " + failure);
        }
    }

    /** Reading goes on while earlier bytes wait, as it does on a long wire. */
    private static void forward(Socket from, Socket to, long delay) {
        ExecutorService writer = Executors.newSingleThreadExecutor();
        Executor wire = CompletableFuture.delayedExecutor(delay, TimeUnit.MILLISECONDS, writer);
        try {
            to.setTcpNoDelay(true);
            byte[] buffer = new byte[1 << 16];
            int count = 0;
            while (count >= 0) {
                count = from.getInputStream().read(buffer);
                byte[] bytes = Arrays.copyOf(buffer, Math.max(count, 0));
                CompletableFuture<Void> delivered = CompletableFuture.runAsync(() -> deliver(bytes, to), wire);
                if (count < 0) {
                    delivered.join();
                }
            }
        } catch (IOException closed) {
            System.err.println("A connection ended early: " + closed);
        } finally {
            writer.shutdown();
        }
    }

    /** No bytes stand for the end of the stream. */
    private static void deliver(byte[] bytes, Socket to) {
        try {
            if (bytes.length == 0) {
                to.shutdownOutput();
            } else {
                to.getOutputStream().write(bytes);
            }
        } catch (IOException closed) {
            System.err.println("A connection ended early: " + closed);
        }
    }
}
