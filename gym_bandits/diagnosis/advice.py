"""For each probe, its task in words, and the lines of a learner that usually make it fail."""

from typing import NamedTuple


class Advice(NamedTuple):
    task: str
    wrong: str  # what a learner that fails does
    bugs: dict[str, str]  # a likely bug, and the line as it should be
    notes: tuple[str, ...] = ()


TARGET = "target = reward + gamma * (1 - terminated) * value(next_obs)"

ADVICE = {
    "reward": Advice(
        "Each episode is one step. One action pays 1 and the other 0. The observation is constant.",
        "does not update, or minimises the reward",
        {
            "The weights never change": "optimizer.zero_grad(); loss.backward(); optimizer.step()",
            "A sign is flipped": "loss = -(log_prob * advantage).mean()  # or: action = q.argmax()",
            "Rewards meet the wrong actions: greedy, shuffled or broadcast ones": (
                "assert q_taken.shape == target.shape  # (B, 1) - (B,) has shape (B, B)"
            ),
            "An episode's last step is dropped, or the done mask also hides its reward": TARGET,
        },
    ),
    "observation": Advice(
        "Each episode is one step. The observation says which action pays 1. The other pays 0.",
        "pairs actions with the wrong observation",
        {
            "The observation is stored after it was overwritten": (
                "buffer.add(obs, action, reward, next_obs)  # before obs = next_obs"
            ),
            "The observation is not updated, or the one from reset is dropped": (
                "obs = env.reset()[0] if terminated or truncated else next_obs"
            ),
            "The batch's arrays are in different orders, or are broadcast against each other": (
                "obs[indices], actions[indices]; assert q_taken.shape == target.shape"
            ),
        },
    ),
    "credit": Advice(
        "The right action pays 0 now and 2 a step later, which is worth 1. The other pays 0.5 now.",
        "does not carry a later reward back to the action that earned it",
        {
            "The target network or the critic is never updated, or too seldom": (
                "target_net.load_state_dict(net.state_dict())  # every few hundred steps"
            ),
            "The done mask is inverted, or the target reads obs instead of next_obs": TARGET,
            "Returns are not summed backwards, or are cut a step early": (
                "returns[t] = rewards[t] + gamma * (1 - done[t]) * returns[t + 1]"
            ),
            "Rewards are clipped, or the discount is 0 or is applied twice": (
                "Learner(env, gamma=gamma)  # and no np.sign(reward) or ClipReward"
            ),
        },
    ),
    "discount": Advice(
        "The right action pays 1 now. The other pays 2 after two more steps, which is worth 0.5.",
        "ignores gamma",
        {
            "The function does not pass its gamma on": "Learner(env, gamma=gamma)",
            "The target is not discounted": TARGET,
            "The advantages are not discounted": "gae = delta + gamma * lam * (1 - done) * gae",
        },
    ),
    "termination": Advice(
        "The right action pays 0.75 and then 1, which is worth 1.25. The other pays 1 and ends the "
        "episode, in an observation that looks like a new start.",
        "bootstraps past the end of an episode",
        {
            "The target has no done mask": TARGET,
            "Returns run on into the next episode, or the mask is off by one step": (
                "gae = delta + gamma * lam * (1 - done[t]) * gae  # done[t]: step t was the last"
            ),
        },
    ),
    "truncation": Advice(
        "The right action pays 0.75, and a time limit cuts off a future that is worth 0.75 more. "
        "The other pays 1 and terminates.",
        "treats a time limit as the end of the task",
        {
            "The mask is `terminated or truncated`, and not `terminated` alone": TARGET,
            "A truncated episode's return stops short, or its critic is not trained": (
                "if truncated and not terminated: reward += gamma * value(final_obs)"
            ),
        },
        (
            "Pure Monte Carlo returns, as in textbook REINFORCE, cannot pass this probe, since "
            "they have no estimate of the future that was cut off. That does no harm on tasks "
            "without a time limit, and the remaining probes do not apply to such a learner.",
        ),
    ),
    "final_observation": Advice(
        "A time limit cuts both actions off. The right one pays 0 and ends in a state that is "
        "worth 2. The other pays 0.5 and ends in a state that is worth 0.",
        "bootstraps from the next episode's first observation",
        {
            "The env is reset before the step is stored": (
                "buffer.add(obs, action, reward, next_obs)  # before next_obs, _ = env.reset()"
            ),
            "A vector env that resets in the same step has replaced the last observation": (
                'next_obs[i] = infos["final_obs"][i]  # if episode i has ended'
            ),
        },
    ),
    "autoreset": Advice(
        "The right action pays 0 and leads to a state that pays 2. The other pays 0.7 and "
        "terminates in that same state, so a step that only resets seems to start there.",
        "learns from the steps in which a vector env only resets",
        {
            "By default, a Gymnasium vector env resets in the step after an episode ends": (
                "if not just_ended: buffer.add(...); just_ended = terminated or truncated"
            ),
            "The code was written for vector envs that reset in the same step": (
                "SyncVectorEnv(..., autoreset_mode=gym.vector.AutoresetMode.SAME_STEP)"
            ),
        },
    ),
}
