_target_: broken_method.score_columns
