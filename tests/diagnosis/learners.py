"""A short DQN and a short PPO in NumPy, with classic bugs that can be switched on."""

import copy

import gymnasium as gym
import numpy as np

# Each bug, with the probe that should name it.
DQN_BUGS = {
    "no optimiser step": "reward",
    "argmin": "reward",
    "broadcast targets": "reward",
    "actions sampled apart": "reward",
    "stale observation": "observation",
    "next observation stored": "observation",
    "frozen target": "credit",
    "inverted done mask": "credit",
    "bootstraps from obs": "credit",
    "no gamma": "discount",
    "gamma 0.99": "discount",
    "no done mask": "termination",
    "truncation as done": "truncation",
    "reset observation": "final_observation",
    "reset rows": "autoreset",
}
PPO_BUGS = {
    "loss sign": "reward",
    "advantages not shuffled along": "reward",
    "next observation stored": "observation",
    "rewards as returns": "credit",
    "no gamma": "discount",
    "no done mask": "termination",
    "truncation as done": "truncation",
    "critic not trained": "truncation",
    "reset observation": "final_observation",
}


class Network:
    """One hidden layer of tanh units, trained with Adam."""

    def __init__(self, inputs, outputs, rate, rng):
        self.weights = [rng.normal(0, 0.5, (inputs, 32)), rng.normal(0, 0.02, (32, outputs))]
        self.moments = [np.zeros((2, *each.shape)) for each in self.weights]
        self.rate, self.t = rate, 0

    def __call__(self, x):
        return np.tanh(x @ self.weights[0]) @ self.weights[1]

    def descend(self, x, slope):
        """`slope` is the loss's gradient with respect to the outputs."""
        hidden, self.t = np.tanh(x @ self.weights[0]), self.t + 1
        gradients = x.T @ (slope @ self.weights[1].T * (1 - hidden**2)), hidden.T @ slope
        for weight, (m, v), g in zip(self.weights, self.moments, gradients, strict=True):
            m += 0.1 * (g - m)
            v += 0.001 * (g * g - v)
            weight -= self.rate * m / (1 - 0.9**self.t) / (np.sqrt(v / (1 - 0.999**self.t)) + 1e-8)


def dqn(env, seed, gamma=0.99, bug=None, rate=3e-3, target_interval=100):
    """It steps a vector env, whose step after the end of an episode only resets."""
    rng, size = np.random.default_rng(seed), env.observation_space.shape[0]
    gamma = {"no gamma": 1, "gamma 0.99": 0.99}.get(bug, gamma)
    envs, q = gym.vector.SyncVectorEnv([lambda: env]), Network(size, 2, rate, rng)
    target, rows, n = copy.deepcopy(q), np.zeros((2 * env.horizon + 1, 2 * size + 3)), 0
    (obs,), ended = envs.reset(seed=seed)[0], False
    for t in range(len(rows)):
        epsilon = max(0.05, 1 - 4 * t / env.horizon)
        greedy = q(obs).argmin() if bug == "argmin" else q(obs).argmax()
        action = rng.integers(2) if rng.random() < epsilon else greedy
        (new,), (reward,), (terminated,), (truncated,), _ = envs.step([action])
        if not ended or bug == "reset rows":
            seen = new if bug == "next observation stored" else obs
            done = terminated or (truncated and bug == "truncation as done")
            rows[n], n = (*seen, *new, action, reward, done), n + 1
        elif bug == "reset observation":
            rows[n - 1, size:-3] = new
        obs, ended = obs if bug == "stale observation" else new, terminated or truncated
        if t % target_interval == 0 and bug != "frozen target":
            target = copy.deepcopy(q)
        if t % 4 == 0 and n >= 64 and bug != "no optimiser step":
            batch = rows[rng.integers(n, size=64)]
            x, x_next, (a, r, d) = batch[:, :size], batch[:, size:-3], batch[:, -3:].T
            if bug == "actions sampled apart":
                a = rows[rng.integers(n, size=64), -3]
            going_on = {"inverted done mask": d, "no done mask": 1}.get(bug, 1 - d)
            ahead = target(x if bug == "bootstraps from obs" else x_next).max(axis=1)
            y = r + gamma * going_on * ahead
            if bug == "broadcast targets":  # (64, 1) - (64,) pairs each value with every target
                y = np.full(64, y.mean())
            q.descend(x, (q(x) - y[:, None]) * np.eye(2)[a.astype(int)])


def softmax(logits):
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return weights / weights.sum(axis=-1, keepdims=True)


def ppo(env, seed, gamma=0.99, bug=None, rate=2e-3, n_steps=200):
    rng, size = np.random.default_rng(seed), env.observation_space.shape[0]
    gamma = 1 if bug == "no gamma" else gamma
    actor, critic = Network(size, 2, rate, rng), Network(size, 1, 1e-2, rng)
    obs, _ = env.reset(seed=seed)
    while True:
        rollout = []
        for _ in range(n_steps):
            action = int(rng.random() < softmax(actor(obs))[1])
            final, reward, terminated, truncated, _ = env.step(action)
            new = env.reset()[0] if terminated or truncated else final
            seen = new if bug == "next observation stored" else obs
            final = new if bug == "reset observation" else final
            rollout.append((seen, final, action, reward, terminated, terminated or truncated))
            obs = new
        x, x_next, actions, rewards, done, ended = map(np.array, zip(*rollout, strict=True))
        done = {"truncation as done": ended, "no done mask": 0 * done}.get(bug, done)
        values = critic(x)[:, 0]
        advantages = rewards + gamma * (1 - done) * critic(x_next)[:, 0] - values
        for t in reversed(range(n_steps - 1)):  # generalised advantage estimation
            advantages[t] += gamma * 0.95 * (not ended[t]) * advantages[t + 1]
        if bug == "rewards as returns":
            advantages = rewards - values
        returns, chosen = advantages + values, np.eye(2)[actions]
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        old = (softmax(actor(x)) * chosen).sum(axis=1)
        for _ in range(4):
            for start, i in enumerate(rng.permutation(n_steps).reshape(-1, 50)):
                gain = advantages[i]
                if bug == "advantages not shuffled along":
                    gain = advantages[50 * start : 50 * start + 50]
                gain = -gain if bug == "loss sign" else gain
                policy = softmax(actor(x[i]))
                ratio = (policy * chosen[i]).sum(axis=1) / old[i]
                unclipped = np.where(gain > 0, ratio < 1.2, ratio > 0.8)
                actor.descend(x[i], -(gain * ratio * unclipped)[:, None] * (chosen[i] - policy))
                if bug != "critic not trained":
                    critic.descend(x[i], critic(x[i]) - returns[i, None])


def q_learning(env, seed, gamma=0.99, step_size=0.1, epsilon=0.1):
    """A student's table, which counts its own steps and so returns by itself."""
    rng, q = np.random.default_rng(seed), np.zeros((env.observation_space.shape[0], 2))
    state = env.reset()[0].argmax()
    for _ in range(env.horizon):
        explore = rng.random() < epsilon or q[state, 0] == q[state, 1]
        action = rng.integers(2) if explore else q[state].argmax()
        sent = np.array([action - 0.5]) if env.action_space.shape else action
        obs, reward, terminated, truncated, _ = env.step(sent)
        target = reward + gamma * (not terminated) * q[obs.argmax()].max()
        q[state, action] += step_size * (target - q[state, action])
        state = (env.reset()[0] if terminated or truncated else obs).argmax()


def softmax_q(env, seed, gamma, temperature):
    """Q-learning with Boltzmann exploration."""
    rng, q = np.random.default_rng(seed), np.zeros((env.observation_space.shape[0], 2))
    state = env.reset()[0].argmax()
    while True:
        action = int(rng.logistic() * temperature < q[state, 1] - q[state, 0])
        obs, reward, terminated, truncated, _ = env.step(action)
        target = reward + gamma * (not terminated) * q[obs.argmax()].max()
        q[state, action] += 0.1 * (target - q[state, action])
        state = (env.reset()[0] if terminated or truncated else obs).argmax()


def reinforce(env, seed, gamma):
    """The textbook's Monte Carlo policy gradient, with a logit for each state."""
    rng, logits = np.random.default_rng(seed), np.zeros(env.observation_space.shape[0])
    while True:
        obs, episode, ends = env.reset()[0], [], []
        while not any(ends):
            state = obs.argmax()
            p = 1 / (1 + np.exp(-logits[state]))
            action = int(rng.random() < p)
            obs, reward, *ends, _ = env.step(action)
            episode.append((state, action - p, reward))
        total = 0
        for state, gradient, reward in reversed(episode):
            total = reward + gamma * total
            logits[state] += 0.1 * total * gradient
