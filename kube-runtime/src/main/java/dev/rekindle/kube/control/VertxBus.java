package dev.rekindle.kube.control;

import static dev.rekindle.kube.Async.just;

import dev.rekindle.api.bus.Address;
import dev.rekindle.kube.Async;
import io.smallrye.mutiny.Uni;
import io.vertx.core.Future;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.eventbus.DeliveryOptions;
import io.vertx.core.eventbus.EventBus;
import io.vertx.core.eventbus.Message;
import io.vertx.core.eventbus.MessageCodec;
import java.time.Duration;
import java.util.function.Consumer;
import java.util.function.Function;

/** The bus of a running operator. */
final class VertxBus implements Bus {
    private static final String CODEC = "by-reference";
    /** Longer than any answer takes, since each API call behind it has a timeout of its own. */
    private static final Duration PATIENCE = Duration.ofMinutes(10);

    private final EventBus bus;

    VertxBus(Vertx vertx) {
        this.bus = vertx.eventBus().registerCodec(new ByReference());
    }

    @SuppressWarnings("unchecked") // The address fixes the type of the answer.
    @Override
    public <Q, A> Uni<A> ask(Address<Q, A> address, Q question) {
        return Async.from(() -> bus.request(address.name(), question, options()).toCompletionStage())
                .chain(reply -> reply.body() instanceof Throwable failure
                        ? Uni.createFrom().failure(failure)
                        : just((A) reply.body()));
    }

    @Override
    public <Q, A> Future<Void> answer(Address<Q, A> address, Function<Q, Uni<A>> responder) {
        return bus.<Q>localConsumer(address.name(), message -> reply(message, responder))
                .completion();
    }

    private static <Q, A> void reply(Message<Q> message, Function<Q, Uni<A>> responder) {
        Uni.createFrom()
                .deferred(() -> responder.apply(message.body()))
                .subscribe()
                .with(answer -> message.reply(answer, options()), failure -> message.reply(failure, options()));
    }

    @Override
    public <Q> void tell(Address<Q, Void> address, Q message) {
        bus.publish(address.name(), message, options());
    }

    @Override
    public <Q> Future<Void> listen(Address<Q, Void> address, Consumer<Q> listener) {
        return bus.<Q>localConsumer(address.name(), message -> listener.accept(message.body()))
                .completion();
    }

    private static DeliveryOptions options() {
        return new DeliveryOptions().setCodecName(CODEC).setLocalOnly(true).setSendTimeout(PATIENCE.toMillis());
    }

    private static final class ByReference implements MessageCodec<Object, Object> {
        @Override
        public Object transform(Object message) {
            return message;
        }

        @Override
        public void encodeToWire(Buffer buffer, Object message) {
            throw new UnsupportedOperationException("the bus is local");
        }

        @Override
        public Object decodeFromWire(int position, Buffer buffer) {
            throw new UnsupportedOperationException("the bus is local");
        }

        @Override
        public String name() {
            return CODEC;
        }

        @Override
        public byte systemCodecID() {
            return -1;
        }
    }
}
