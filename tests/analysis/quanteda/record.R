# Records quanteda 4.4's answers on three of the sample texts: Rscript record.R, from this folder.
library(quanteda)
files <- file.path("../../../examples/sample", c("bread.txt", "soup.txt", "weather.txt"))
texts <- corpus(setNames(sapply(files, function(file) readChar(file, file.size(file))), basename(files)))
words <- tokens_tolower(tokens(texts, remove_punct = TRUE, remove_symbols = TRUE, padding = TRUE))
save <- function(table, name) write.csv(table, paste0(name, ".csv"), row.names = FALSE)

common <- function(n) {
  counts <- dfm_trim(dfm(tokens_ngrams(words, n, concatenator = " "), remove_padding = TRUE), min_termfreq = 4)
  data.frame(ngram = featnames(counts), count = colSums(counts), documents = docfreq(counts))
}
save(rbind(common(1), common(2), common(3)), "ngrams")
weights <- dfm_tfidf(dfm(words, remove_padding = TRUE))
best <- lapply(topfeatures(weights, 8, groups = docnames(weights)), function(top) data.frame(ngram = names(top), score = top))
save(do.call(rbind, Map(cbind, document = names(best), best)), "tfidf")
save(as.data.frame(kwic(tokens(texts), "water", window = 3))[c("docname", "pre", "keyword", "post")], "kwic")
