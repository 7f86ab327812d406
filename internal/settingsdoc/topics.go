package main

// topic is a group of settings, with a sentence that links to where the manual explains them.
type topic struct{ title, intro, keys string }

// topics are by the kind of job. Those under "" are of every kind.
var topics = map[string][]topic{
	"": {
		{
			"The job",
			"These say what to run, and on what. [Presets](../tasks/experiments.md#presets) lists the " +
				"named sets of settings.",
			"kind preset name seed dataset",
		},
		{
			"Reading a file",
			"These reading options overrule what Prequel would work out. [Input files](files.md) explains " +
				"them.",
			"time series file sheet path header layout delimiter encoding decimal date_order year_start " +
				"year_named timezone step duplicates aggregate gaps empty types missing keep counted ignore case " +
				"suffix percent extra_rows",
		},
		{
			"Reading added rows",
			"See [Keeping up to date](../tasks/appending.md) and [Forecasts of " +
				"covariates](../tasks/vintages.md).",
			"blanks cleared first_row issued reports member",
		},
		{
			"Reading a grid",
			"See [Gridded fields](../tasks/grids.md#files).",
			"variable covariates level latitudes longitudes",
		},
	},
	"assimilate": {
		{
			"What to forecast",
			"A job of this kind forecasts. Most jobs need only these keys, which " +
				"[Forecasting](../tasks/forecasting.md) explains.",
			"targets known find_known past horizon follow periods quantity bounds effects allow_negative " +
				"trust_outliers",
		},
		{
			"Planning",
			"See [Planning from many series](../tasks/planning.md).",
			"levels static censored holidays groups quantiles lead_time totals_by",
		},
		{
			"Past forecasts and rivals",
			"See [Proving it on your data](../tasks/evaluation.md).",
			"cutoffs windows combine surprises",
		},
		{
			"The forecaster",
			"See [the learned model](../method/learned.md) and the [other " +
				"forecasters](../method/forecasters.md).",
			"model experts example_share features window hidden head noise",
		},
		{
			"Your own model",
			"See [Your own model](../tasks/own-model.md) and [Hidden states](../method/mechanisms.md).",
			"formula forecaster members",
		},
		{
			"Grids",
			"See [the U-net](../method/forecasters.md#the-u-net).",
			"wrap patch texture by_area",
		},
		{
			"Episodes and results",
			"See [Result files](results.md#episodes-and-origins), and [how a forecast is " +
				"drawn](../method/posterior.md#from-particles-to-a-forecast).",
			"episode memory holdout backtest_every paths forecast_draws spread",
		},
		{
			"The loss and the prior",
			"See [The posterior](../method/posterior.md#a-posterior-with-no-likelihood).",
			"score draws beta bandwidth energy_weight total_weight gamma prior prior_scale prior_freedom",
		},
		{
			"The sampler",
			"See [the sampler and its kernels](../method/posterior.md#the-sampler).",
			"kernel islands chains chain_length thin batch ess_target max_stages friction step_scale " +
				"step_curvature carry_steps carry_rate vary leapfrogs santa_rate",
		},
		{
			"Baselines",
			"See [Baselines](../tasks/experiments.md#baselines), and for the last key [the " +
				"theorem](../method/reproductions.md#the-theorem).",
			"baselines frozen_after adam_steps adam_rate adam_decay filter_members asymptotics",
		},
	},
	"amortize": {
		{
			"The model to fit",
			"A job of this kind trains a network, and [fits data sets](../tasks/inference.md#the-model) " +
				"with it. See also [Simulators](../tasks/simulators.md).",
			"formula simulator forecaster simulation_data method max_rows",
		},
		{
			"Answering data sets",
			"See [how data sets are read](../tasks/inference.md#the-data-sets), and their " +
				"[verdicts](../tasks/inference.md#verdicts).",
			"samples refine thin pool_rows trust_columns",
		},
		{
			"The network and its training",
			"See [The network](../method/amortized.md#the-network).",
			"simulations fresh epochs batch rate decay dropout early_stopping layers hidden bins summary " +
				"moments references",
		},
		{
			"Self-consistency",
			"See [The self-consistency term](../method/amortized.md#the-self-consistency-term).",
			"self_consistency consistency_draws warm_up unlabelled",
		},
	},
	"infer": {
		{
			"Using a trained network",
			"A job of this kind [fits more data sets](../tasks/inference.md) with no training.",
			"from_job samples refine thin pool_rows trust_columns",
		},
	},
	"control": {
		{
			"The agents",
			"A job of this kind does [reinforcement learning](../tasks/control.md).",
			"environment methods episodes random_episodes evaluations exploration learner survival_bonus",
		},
		{
			"The model of the environment",
			"See [Agents](../method/agents.md#the-model-of-the-environment), and [the " +
				"sampler](../method/posterior.md#the-sampler).",
			"hidden gamma islands chains chain_length thin batch ess_target max_stages carry_steps worlds",
		},
		{
			"The search",
			"These are for the [learner](../method/agents.md#the-learners) search. The first two also " +
				"hold on the pendulum.",
			"starts horizon search_steps directions search_noise search_rate real_directions real_noise " +
				"real_rate",
		},
		{
			"The actor-critic",
			"These are for the [learner](../method/agents.md#the-learners) actor-critic.",
			"episode_steps rounds policy_hidden rate branch",
		},
	},
}
