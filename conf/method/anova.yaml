_target_: fsbench.methods.ANOVA
family: filter
summary: F statistic of each column alone
