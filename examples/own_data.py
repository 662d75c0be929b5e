"""Turn a classification table into a bandit, and see what the context is worth.

The table is the Wine data (M. Forina et al., PARVUS, Genoa; UCI Machine Learning Repository) that
comes with scikit-learn: 178 wines, 13 chemical measurements and 3 cultivars. An agent sees one
wine's measurements, names a cultivar, and learns only whether it was right.

For a file of your own, pass its path (CSV, .xlsx or .parquet) and its column of classes.
This script needs `pip install scikit-learn`.
"""

import gymnasium as gym
from sklearn.datasets import load_wine

from gym_bandits import compare
from gym_bandits.agents import UCB1, LinearThompson, LinUCB


def main() -> None:
    wines = load_wine(as_frame=True).frame
    env = gym.make("Contextual-v0", data=wines, label="target")
    print("Arms:", ", ".join(env.get_wrapper_attr("arm_names")))
    print("Features:", ", ".join(env.get_wrapper_attr("feature_names")))

    agents = {"LinUCB": LinUCB(), "LinearThompson": LinearThompson(), "UCB1, no context": UCB1()}
    results = compare(env, agents, runs=20)
    print("\nRegret is the number of wrong answers in 1,000 wines.")
    print(results.summary()[["regret", "regret_low", "regret_high"]].round(1).to_string())


if __name__ == "__main__":
    main()
