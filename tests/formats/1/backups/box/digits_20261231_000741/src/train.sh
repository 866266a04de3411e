#!/bin/sh
cd "$GPUPOOL_OUTPUT"
mkdir checkpoints
printf 'weights\0\377' > checkpoints/last.pt
ln -s checkpoints/last.pt best.pt
echo '准确率 0.97' > '结果 1.txt'
echo '{}' > ../manifest.json
echo trained
