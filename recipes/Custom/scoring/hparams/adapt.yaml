# ############################################################################
# A shipped model, with a rating on your own scale. For adapt.py.
# With no flags it learns from the bundled synthetic sample.
# docs/adapting.md explains each key.
# ############################################################################

seed: 1234
output_folder: !ref results/adapted/<seed>
save_folder: !ref <output_folder>/save

# ################################### Data ###################################
data_folder: sample
table: !ref <data_folder>/table.csv
language: null  # English, Malay, Indonesian or Tamil; by default English
skip_prep: False
scale: [1, 2, 3, 4, 5]  # numbers or names, worst first
dev_share: 0.0  # there is no epoch to choose, so every rating is learnt from
train_on_all: False  # rows whose split is dev are learnt from too
folds: 5  # of the training speakers, by which the model is measured

# ################################### Model ##################################
backbone: null  # a model folder; by default the language's shipped one
class_weights: True  # treat all levels as equally common
