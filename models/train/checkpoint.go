package train

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"

	"tidecast/models"
)

// A checkpoint is a model file that also holds the optimiser's moments under these names.
const meanTensor, squareTensor = "optimiser.mean", "optimiser.square"

// Checkpoint returns a file that Resume can go on from, and the model's validation scores.
func (t *Trainer) Checkpoint() ([]byte, []Score, error) {
	model, scores, err := t.Model()
	if err != nil {
		return nil, nil, err
	}
	data, err := model.Encode(models.Extras{meanTensor: t.optimiser.Mean, squareTensor: t.optimiser.Square})
	return data, scores, err
}

// Resume takes up a checkpoint of the same recipe and data.
func (t *Trainer) Resume(checkpoint []byte) error {
	model, extras, err := models.Decode(checkpoint)
	if err != nil {
		return err
	}
	var made record
	if err := json.Unmarshal(model.Recipe, &made); err != nil {
		return fmt.Errorf("read the recipe: %w", err)
	}
	if made.Architecture = model.Network.Architecture; !reflect.DeepEqual(made.Recipe, t.recipe) {
		return errors.New("it comes from a run with other files or settings")
	}
	if len(extras[meanTensor]) != len(t.weights) || len(extras[squareTensor]) != len(t.weights) {
		return errors.New("it holds a model but no optimiser")
	}
	t.weights, t.done = model.Weights, made.Done
	t.optimiser.Mean, t.optimiser.Square, t.optimiser.Steps = extras[meanTensor], extras[squareTensor], made.Steps
	return nil
}
