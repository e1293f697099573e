"""Compare selection methods on a DataFrame, and list the features that one of them selects."""

from sklearn.datasets import load_breast_cancer

from fsbench.harness import make_method, run_study

# Replace these two lines with your own table, such as pd.read_csv("trial.csv").
table = load_breast_cancer(as_frame=True).frame
target = "target"

study = run_study(
    [
        "study=compare_methods",
        f"dataset.target={target}",
        "method=all_features,random,anova,mrmr",
        "k=5",
        "evaluator=linear",
    ],
    data=table,
)
print(study.summary[["method", "balanced_accuracy", "subset_size", "stability"]].round(3))

# The study estimates the score. The final subset comes from one fit on all rows.
selector = make_method("mrmr", k=5).fit(table.drop(columns=target), table[target])
print("Selected:", selector.get_feature_names_out().tolist())
