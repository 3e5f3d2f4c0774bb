# Writes kknn_predictions.csv, the outside truth for test_knn.py. Run it in this folder.
library(kknn)
rows <- read.csv("kknn_inputs.csv")
train <- rows[rows$part == "train", -1]
test <- rows[rows$part == "test", -1]
kernels <- c(quartic = "biweight", triweight = "triweight", cosine = "cos")
cases <- expand.grid(kernel = names(kernels), p = c(0.5, 1, 2), k = c(1, 10, 59), stringsAsFactors = FALSE)
predicted <- t(mapply(function(kernel, p, k) {
  fitted(kknn(y ~ ., train, test, k = k, distance = p, kernel = kernels[[kernel]]))
}, cases$kernel, cases$p, cases$k))
write.csv(cbind(cases, predicted), "kknn_predictions.csv", row.names = FALSE, quote = FALSE)
