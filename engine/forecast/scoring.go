package forecast

// Scoring says how the loss of an example is taken. See package settings for the tags.
type Scoring struct {
	Score        string  `json:"score" enum:"energy,kernel,variogram,squared,log" default:"energy" doc:"The loss. squared makes a point forecaster, and log is for the linear model and for formulas."`
	Draws        int     `json:"draws" min:"2" max:"256" auto:"8, or 4 beyond horizon 1; 2 for unet" doc:"Draws that estimate the energy score (m)."`
	Beta         float64 `json:"beta" min:"0.1" max:"1.9" default:"1" doc:"The power of the distances in the energy score."`
	Bandwidth    float64 `json:"bandwidth" above:"0" max:"1e12" auto:"the square root of the number of targets" doc:"The width of the kernel score's Gaussian, in the features' units."`
	Patch        int     `json:"patch" min:"0" max:"256" doc:"For a grid: the side, in cells, of the patches over which the energy score is summed; 0 scores whole fields."`
	Texture      float64 `json:"texture" min:"0" max:"100" default:"1" doc:"For a grid under the energy score: the weight of the same score of the differences between neighbouring cells."`
	ByArea       bool    `json:"by_area" default:"true" doc:"For a grid: weigh each cell by its area, in the loss and in the scores."`
	EnergyWeight float64 `json:"energy_weight" min:"0" max:"1000" default:"1" doc:"The weight of the energy score that is added to the variogram score, which alone cannot place a forecast."`
	TotalWeight  float64 `json:"total_weight" min:"0" max:"100" default:"0.5" doc:"The weight of the score of a path's mean, which trains how its leads depend on each other."`
}

// IsPlainEnergy reports whether the loss is the energy score with beta 1.
func (s Scoring) IsPlainEnergy() bool { return s.Score == "energy" && s.Beta == 1 }
