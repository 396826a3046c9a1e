package dev.rekindle.dp.restore.internal;

import dev.rekindle.dp.plan.Move;

/**
 * Has one method for each kind of {@link Move}, so that a handler cannot leave a kind out. Java 17 cannot switch over a
 * sealed type, so {@link #handle} fails on a kind that it does not know, and a unit test holds this interface to {@link
 * Move}'s kinds.
 */
interface MoveHandler<R> {
    R makeClaims(Move.MakeClaims move);

    R awaitSnapshots(Move.AwaitSnapshots move);

    R fill(Move.Fill move);

    R load(Move.Load move);

    R awaitJobs(Move.AwaitJobs move);

    R fail(Move.Fail move);

    R complete(Move.Complete move);

    default R handle(Move move) {
        if (move instanceof Move.MakeClaims makeClaims) {
            return makeClaims(makeClaims);
        }
        if (move instanceof Move.AwaitSnapshots awaitSnapshots) {
            return awaitSnapshots(awaitSnapshots);
        }
        if (move instanceof Move.Fill fill) {
            return fill(fill);
        }
        if (move instanceof Move.Load load) {
            return load(load);
        }
        if (move instanceof Move.AwaitJobs awaitJobs) {
            return awaitJobs(awaitJobs);
        }
        if (move instanceof Move.Fail fail) {
            return fail(fail);
        }
        if (move instanceof Move.Complete complete) {
            return complete(complete);
        }
        throw new IllegalArgumentException("No handler knows the move " + move);
    }
}
