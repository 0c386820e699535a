"""The dense sweeps in JAX, each as one compiled program."""

import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from workloads import Workload, load

# An array, or a nest of them.
Array = Any

ACTIVATIONS = {"relu": jax.nn.relu, "tanh": jnp.tanh, "gelu": jax.nn.gelu}
# On a GPU each turn of a loop is launched from the host, so several steps in a turn are faster.
UNROLLED_STEPS = {"cpu": 1, "cuda": 5}


def loss(params: Array, w: Workload, x: Array, y: Array) -> Array:
    for weight, bias in params[:-1]:
        x = ACTIVATIONS[w.activation](x @ weight + bias)
    z = x @ params[-1][0] + params[-1][1]
    if z.shape[1] == 1:
        return jnp.mean(jax.nn.softplus(z[:, 0]) - y * z[:, 0])
    # A product with the one-hot labels has a gradient that needs no scatter.
    return -jnp.mean(jnp.sum(jax.nn.log_softmax(z) * jax.nn.one_hot(y, z.shape[1]), axis=1))


def mean_loss(params: Array, w: Workload, x: Array, y: Array) -> Array:
    """A large set goes in parts, since all runs' values at once would not fit a card."""
    if len(y) <= 2000:
        return loss(params, w, x, y)
    return jax.lax.map(lambda row: loss(params, w, row[0][None], row[1][None]), (x, y), batch_size=1000).mean()


def gap_of_run(w: Workload, way: str, device: str, data: Array, seed: Array, setting: Array) -> Array:
    x, y, x_test, y_test = data
    step_size, mu, switch = setting
    *keys, batch_key = jax.random.split(jax.random.PRNGKey(seed), len(w.layers) + 1)
    init = jax.nn.initializers.glorot_uniform()
    params = [(init(key, shape), jnp.zeros(shape[1])) for key, shape in zip(keys, w.layers, strict=True)]

    def gradient(params: Array, rows: Array) -> Array:
        return jax.grad(loss)(params, w, *((x, y) if w.is_full_batch else (x[rows], y[rows])))

    def step(state: Array, inputs: Array) -> Array:
        (params, velocity), (t, rows) = state, inputs
        mu_t = jnp.where(t < switch, mu, 0.0)
        velocity = jax.tree.map(lambda v, g: mu_t * v - step_size * g, velocity, gradient(params, rows))
        return (jax.tree.map(jnp.add, params, velocity), velocity), None

    rows = jax.random.randint(batch_key, (w.steps, 1 if w.is_full_batch else w.batch), 0, len(x))
    start = (params, jax.tree.map(jnp.zeros_like, params))
    if way == "phases":

        def plain_step(t: Array, params: Array) -> Array:
            return jax.tree.map(lambda p, g: p - step_size * g, params, gradient(params, rows[t]))

        params, _ = jax.lax.fori_loop(0, switch, lambda t, state: step(state, (t, rows[t]))[0], start)
        params = jax.lax.fori_loop(switch, w.steps, plain_step, params)
    else:
        (params, _), _ = jax.lax.scan(step, start, (jnp.arange(w.steps), rows), unroll=UNROLLED_STEPS[device])
    return mean_loss(params, w, x_test, y_test) - mean_loss(params, w, x, y)


def compile_sweep(w: Workload, way: str, device: str) -> Callable[[], tuple[float, float]]:
    """Returns a function that runs the sweep, and gives its seconds and its mean gap.

    `map` takes the runs in turn and `vmap` all at once. `phases` is `map` with no velocity after t_d. With `seeds`, the
    runs of a seed share their batches, so their first layers are one product; seeds go in turn, or at once on a GPU.
    """
    jax.config.update("jax_platforms", device)
    jax.config.update("jax_default_matmul_precision", "highest")  # f32, not TF32

    def gaps(seeds: Array, settings: Array, data: Array) -> Array:
        def of_run(run: Array) -> Array:
            return gap_of_run(w, way, device, data, *run)

        def of_seed(seed: Array) -> Array:
            return jax.vmap(lambda setting: of_run((seed, setting)))(settings)

        if way == "seeds":
            return jax.vmap(of_seed)(seeds) if device == "cuda" else jax.lax.map(of_seed, seeds)
        runs = (jnp.repeat(seeds, len(w.settings)), [jnp.tile(column, w.seeds) for column in settings])
        return jax.vmap(of_run)(runs) if way == "vmap" else jax.lax.map(of_run, runs)

    settings = [jnp.array(column) for column in zip(*w.settings, strict=True)]
    arguments = (jnp.arange(w.seeds), settings, [jnp.asarray(array) for array in load(w)])
    compiled = jax.jit(gaps).lower(*arguments).compile()

    def run() -> tuple[float, float]:
        start = time.perf_counter()
        gap = float(np.asarray(compiled(*arguments)).mean())
        return time.perf_counter() - start, gap

    return run
