"""The dense sweeps in JAX, each as one compiled program."""

import time
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from workloads import BATCH, STEP_SIZE, Workload, load

# An array, or a nest of them.
Array = Any


def loss(params: Array, x: Array, y: Array) -> Array:
    for weight, bias in params[:-1]:
        x = jax.nn.relu(x @ weight + bias)
    z = x @ params[-1][0] + params[-1][1]
    if z.shape[1] == 1:
        return jnp.mean(jax.nn.softplus(z[:, 0]) - y * z[:, 0])
    return -jnp.mean(jax.nn.log_softmax(z)[jnp.arange(len(y)), y])


def mean_loss(params: Array, x: Array, y: Array) -> Array:
    """A large set goes in parts, since all runs' values at once would not fit a card."""
    if len(y) <= 2000:
        return loss(params, x, y)
    return jax.lax.map(lambda row: loss(params, row[0][None], row[1][None]), (x, y), batch_size=1000).mean()


def gap_of_run(w: Workload, way: str, data: Array, seed: Array, mu: Array, switch: Array) -> Array:
    x, y, x_test, y_test = data
    keys = jax.random.split(jax.random.PRNGKey(seed), 3)
    init = jax.nn.initializers.glorot_uniform()
    params = [(init(k, s), jnp.zeros(s[1])) for k, s in zip(keys, w.widths(x.shape[1]), strict=False)]

    def step(state: Array, inputs: Array) -> Array:
        (params, velocity), (t, rows) = state, inputs
        grads = jax.grad(loss)(params, x[rows], y[rows])
        mu_t = jnp.where(t < switch, mu, 0.0)
        velocity = jax.tree.map(lambda v, g: mu_t * v - STEP_SIZE * g, velocity, grads)
        return (jax.tree.map(jnp.add, params, velocity), velocity), None

    rows = jax.random.randint(keys[2], (w.steps, BATCH), 0, len(x))
    start = (params, jax.tree.map(jnp.zeros_like, params))
    if way == "phases":

        def plain_step(t: Array, params: Array) -> Array:
            return jax.tree.map(lambda p, g: p - STEP_SIZE * g, params, jax.grad(loss)(params, x[rows[t]], y[rows[t]]))

        params, _ = jax.lax.fori_loop(0, switch, lambda t, state: step(state, (t, rows[t]))[0], start)
        params = jax.lax.fori_loop(switch, w.steps, plain_step, params)
    else:
        (params, _), _ = jax.lax.scan(step, start, (jnp.arange(w.steps), rows))
    return mean_loss(params, x_test, y_test) - mean_loss(params, x, y)


def sweep(w: Workload, way: str, device: str) -> tuple[float, float]:
    """The seconds and the mean gap.

    `map` takes the runs in turn and `vmap` all at once. `phases` is `map` with no velocity after t_d. With `seeds`, the
    runs of a seed share their batches, so their first layers are one product; seeds go in turn, or at once on a GPU.
    """
    jax.config.update("jax_platforms", device)
    jax.config.update("jax_default_matmul_precision", "highest")  # f32, not TF32

    def gaps(runs: Array, data: Array) -> Array:
        def run(config: Array) -> Array:
            return gap_of_run(w, way, data, *config)

        def of_seed(seed: Array) -> Array:
            each = len(w.runs) // w.seeds
            return jax.vmap(run, ((None, 0, 0),))((seed, runs[1][:each], runs[2][:each]))

        one, many = (of_seed, jnp.arange(w.seeds)) if way == "seeds" else (run, runs)
        return jax.vmap(one)(many) if way == "vmap" or (way, device) == ("seeds", "cuda") else jax.lax.map(one, many)

    runs, data = tuple(jnp.array(column) for column in zip(*w.runs, strict=True)), [jnp.asarray(a) for a in load(w)]
    compiled = jax.jit(gaps).lower(runs, data).compile()
    start = time.perf_counter()
    gap = float(np.asarray(compiled(runs, data)).mean())
    return time.perf_counter() - start, gap
