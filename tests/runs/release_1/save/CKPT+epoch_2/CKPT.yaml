# yamllint disable
MAE: 1.0
UAR: 25.0
accuracy: 25.0
end-of-epoch: true
epoch: 2
loss: 1.165421485900879
train_loss: 1.2606225311756134
unixtime: 1799073667.4404094
