package dev.rekindle.dp.restore.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.rekindle.dp.plan.Move;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class MoveHandlerTest {
    static Stream<Class<?>> moves() {
        return Stream.of(Move.class.getPermittedSubclasses());
    }

    @ParameterizedTest
    @MethodSource("moves")
    void everyKindOfMoveReachesAHandlerMethodOfItsOwn(Class<?> kind) throws Exception {
        Move move = (Move) kind.getConstructors()[0].newInstance(new Object[kind.getRecordComponents().length]);
        InvocationHandler namesItsParameter = (proxy, method, arguments) -> method.isDefault()
                ? InvocationHandler.invokeDefault(proxy, method, arguments)
                : method.getParameterTypes()[0];
        MoveHandler<?> handler = (MoveHandler<?>) Proxy.newProxyInstance(
                getClass().getClassLoader(), new Class<?>[] {MoveHandler.class}, namesItsParameter);

        assertThat(handler.handle(move)).isEqualTo(kind);
    }
}
