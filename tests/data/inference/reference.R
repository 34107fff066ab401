# Writes trial.csv and cases.json. See README.md.
library(sandwich)
set.seed(5)
n <- 60
site <- rep(1:12, c(2, 3, 3, 4, 4, 5, 5, 6, 6, 7, 7, 8))
shock <- rnorm(12)[site]
x <- round(rnorm(n), 2)
g <- sample(c("a", "b", "c"), n, TRUE)
years <- round(runif(n, 1, 4), 1)
t <- round(runif(n, 0, 5), 2)
tries <- sample(3:9, n, TRUE)
write.csv(data.frame(
  site, x, g, years, t, tries, z = replace(round(rnorm(n, 50, 5), 1), c(7, 31), NA), w = sample(1:3, n, TRUE),
  y = round(1 + x + (g == "b") + shock + rnorm(n) * (1 + abs(x)), 2),
  ok = rbinom(n, 1, plogis(x + shock / 2)), claims = rpois(n, years * exp(x / 2 + shock / 4)),
  hits = rbinom(n, tries, plogis(x / 2)), kind = c("p", "q", "r")[cut(x + 2 * rnorm(n), c(-99, -1, 1, 99))],
  level = round(5 * exp(-0.7 * t) + rnorm(n, sd = 0.5), 2)
), "trial.csv", row.names = FALSE, quote = FALSE)
d <- na.omit(read.csv("trial.csv")) # every case uses z, or else `whole`
whole <- read.csv("trial.csv")

tight <- glm.control(1e-14, 100)
linear <- function(data = d) lm(y ~ x + z + g, data, weights = w)
logistic <- function(data = d) glm(ok ~ x + z + g, binomial, data, control = tight)
counts <- function(data = d) glm(claims ~ x + z + g, poisson, data, w, offset = log(years), control = tight)
shares <- function(data = d) glm(cbind(hits, tries - hits) ~ x + z, binomial, data, control = tight)
decay <- function(data = whole, form = level ~ a * exp(-k * t), start = c(a = 5, k = 0.7))
  nls(form, data, start, nls.control(tol = 1e-8, nDcentral = TRUE))

# Softmax is a Poisson model with a row for each class and an intercept for each original row.
long <- do.call(rbind, lapply(c("p", "q", "r"), function(k)
  with(whole, data.frame(row = factor(1:n), site, hit = +(kind == k), q = +(k == "q"), qx = x * (k == "q"),
                         r = +(k == "r"), rx = x * (k == "r")))))
softmax <- glm(hit ~ 0 + q + qx + r + rx + row, poisson, long, control = tight)

by_term <- function(...) list(terms = unname(lapply(split(data.frame(...), seq_along(..1)), as.list)))
wald <- function(model, covariance, df = Inf, level = 0.95, keep = TRUE) {
  estimate <- coef(model)[keep]
  se <- sqrt(diag(covariance))[keep]
  half <- qt((1 + level) / 2, df) * se
  by_term(std_error = se, p_value = 2 * pt(-abs(estimate / se), df), lower = estimate - half, upper = estimate + half)
}
ends <- function(bounds) by_term(lower = bounds[, 1], upper = bounds[, 2])
# confint interpolates, so these are the exact roots that it approximates.
profile_ends <- function(model, keep = seq_along(coef(model)), level = 0.95) ends(t(sapply(keep, function(j) {
  X <- model.matrix(model)
  base <- if (is.null(model$offset)) 0 else model$offset
  excess <- function(b) glm.fit(X[, -j], model$y, model$prior.weights, offset = base + b * X[, j],
                                family = family(model), control = glm.control(1e-12, 100))$deviance -
    deviance(model) - qchisq(level, 1)
  sapply(c(-5, 5), function(far) uniroot(excess, coef(model)[j] + c(0, far * sqrt(vcov(model)[j, j])), tol = 1e-11)$root)
})))
criteria <- function(model) list(aic = AIC(model), bic = BIC(model))
tested <- function(statistic, df, p) list(test = list(statistic = statistic, df = df, p_value = p))
f_test <- function(table) tested(table[2, 5], table[2, "Df"], table[2, "Pr(>F)"])
chi_test <- function(table) tested(table[2, "Deviance"], table[2, "Df"], table[2, "Pr(>Chi)"])
wald_f <- function(b, covariance, df) {
  f <- drop(b %*% solve(covariance, b)) / length(b)
  tested(f, length(b), pf(f, length(b), df, lower.tail = FALSE))
}
# Each group's mean as predicted by the fit to all the others.
left_out <- function(fit, data, groups = seq_len(nrow(data)))
  unsplit(lapply(split(seq_len(nrow(data)), groups), function(i) predict(fit(data[-i, ]), data[i, ], type = "response")), groups)
held_out <- function(deviances, w = 1 + 0 * deviances, groups = seq_along(deviances), ...) {
  mean <- lm(deviances ~ 1, weights = w)
  list(held_out = list(deviance = coef(mean), std_error = sqrt(vcovCL(mean, groups, "HC1")), ...))
}

json <- function(value) {
  if (is.character(value)) return(paste0('"', gsub('"', "'", value), '"'))
  if (!is.list(value)) return(sprintf("%.12g", value))
  parts <- sapply(value, json)
  if (is.null(names(value))) paste0("[", paste(parts, collapse = ", "), "]")
  else paste0("{", paste0('"', names(value), '": ', parts, collapse = ", "), "}")
}
cases <- c()
case <- function(model, options, call, tolerance = 1e-7) cases <<- c(cases, json(list(
  args = as.list(c("fit", "trial.csv", strsplit(paste(model, options), " ")[[1]])),
  call = gsub(" +", " ", deparse1(substitute(call))), tolerance = tolerance, expect = call)))

LINEAR <- "--target y --features x,z,g --weights w"
LOGISTIC <- "--target ok --model logistic --features x,z,g"
COUNTS <- "--target claims --model poisson --features x,z,g --weights w --offset log(years)"
SHARES <- "--target hits --trials tries --model logistic --features x,z"
SOFTMAX <- "--target kind --model logistic --features x"
DECAY <- "--curve level~a*exp(-k*t)"
LOGLIK <- "--loglik ok*(a+b*x)-log(1+exp(a+b*x))"
simple <- function(data = whole) glm(ok ~ x, binomial, data, control = tight)

case(LINEAR, "--level 0.99", c(criteria(linear()), ends(confint(linear(), level = 0.99))))
case(LOGISTIC, "--level 0.8", c(criteria(logistic()), ends(confint.default(logistic(), level = 0.8))))
case(COUNTS, "--level 0.9", c(criteria(counts()), ends(confint.default(counts(), level = 0.9))))
case(SHARES, "--covariance", c(criteria(shares()), list(covariance = unname(apply(vcov(shares()), 1, function(row) unname(as.list(row)))))))
case(SOFTMAX, "--level 0.9", c(list(aic = deviance(softmax) + 2 * 4), wald(softmax, vcov(softmax), level = 0.9, keep = 1:4)))
case(DECAY, "--level 0.9", c(criteria(decay()), wald(decay(), vcov(decay()), 58, 0.9)))
case(LOGLIK, "--level 0.9", c(criteria(simple()), wald(simple(), vcov(simple()), level = 0.9)))

case(LINEAR, "--robust", wald(linear(), vcovHC(linear(), "HC1"), 53))
case(LOGISTIC, "--robust", wald(logistic(), vcovHC(logistic(), "HC0")))
case(COUNTS, "--robust", wald(counts(), vcovHC(counts(), "HC0")))
case(SHARES, "--robust", wald(shares(), vcovHC(shares(), "HC0")))
case(SOFTMAX, "--robust", wald(softmax, vcovCL(softmax, long$row, "HC0", cadjust = FALSE), keep = 1:4))
case(DECAY, "--robust", wald(decay(), sandwich(decay(), adjust = TRUE), 58))
case(LOGLIK, "--robust", wald(simple(), vcovHC(simple(), "HC0")))
case(LINEAR, "--robust --no-intercept", (function(m) wald(m, vcovHC(m, "HC1"), 53))(lm(y ~ 0 + x + z + g, d, weights = w)))

case(LINEAR, "--cluster site", wald(linear(), vcovCL(linear(), d$site, "HC1"), 11))
case(LOGISTIC, "--cluster site", wald(logistic(), vcovCL(logistic(), d$site, "HC1")))
case(COUNTS, "--cluster site", wald(counts(), vcovCL(counts(), d$site, "HC1")))
case(SOFTMAX, "--cluster site", wald(softmax, vcovCL(softmax, long$site, "HC0") * 59 / 56, keep = 1:4))
case(DECAY, "--cluster site", wald(decay(), vcovCL(decay(), whole$site, "HC1"), 11))
case(LOGLIK, "--cluster site", wald(simple(), vcovCL(simple(), whole$site, "HC1")))

case(LINEAR, "--profile", ends(confint(linear())))
case(LOGISTIC, "--profile", ends(suppressMessages(confint(logistic()))), 1e-3)
case(LOGISTIC, "--profile --level 0.99", profile_ends(logistic(), level = 0.99))
case(COUNTS, "--profile", profile_ends(counts()))
case(SHARES, "--profile", profile_ends(shares()))
case(SOFTMAX, "--profile", profile_ends(softmax, 1:4))
case(DECAY, "--profile", ends(suppressMessages(confint(decay()))), 1e-4)
case(LOGLIK, "--profile", profile_ends(simple()))

case(LINEAR, "--test z,g", f_test(anova(lm(y ~ x, d, weights = w), linear())))
case(LINEAR, "--test x=1.5,g[c]", f_test(anova(lm(y ~ z + I(g == "b"), d, weights = w, offset = 1.5 * x), linear())))
case("--target y --features x,g,x:g", "--test x:g", f_test(anova(lm(y ~ x + g, whole), lm(y ~ x * g, whole))))
case(LOGISTIC, "--test z", chi_test(anova(update(logistic(), ~ . - z, data = d), logistic(), test = "LRT")))
case(LOGISTIC, "--test intercept,g", chi_test(anova(update(logistic(), ~ 0 + x + z, data = d), logistic(), test = "LRT")))
case(COUNTS, "--test x,z,g", chi_test(anova(update(counts(), ~ 1, data = d), counts(), test = "LRT")))
case(SOFTMAX, "--test x", chi_test(anova(update(softmax, ~ . - qx - rx), softmax, test = "LRT")))
case(SOFTMAX, "--test r:x", chi_test(anova(update(softmax, ~ . - rx), softmax, test = "LRT")))
case(DECAY, "--test k=0.5", f_test(anova(decay(form = level ~ a * exp(-0.5 * t), start = c(a = 5)), decay())))
case(LOGLIK, "--test b", chi_test(anova(glm(ok ~ 1, binomial, whole), simple(), test = "LRT")))
case(LINEAR, "--test g --cluster site", wald_f(coef(linear())[4:5], vcovCL(linear(), d$site, "HC1")[4:5, 4:5], 11))

case(LINEAR, "--cross-validate --folds 58", (function(r) held_out(r^2, d$w, rmse = sqrt(weighted.mean(r^2, d$w))))(d$y - left_out(linear, d)))
case(LINEAR, "--cross-validate --folds 12 --cluster site", held_out((d$y - left_out(linear, d, d$site))^2, d$w, d$site))
case(LOGISTIC, "--cross-validate --folds 58", (function(p) held_out(binomial()$dev.resids(d$ok, p, 1), accuracy = mean((p > 0.5) == d$ok)))(left_out(logistic, d)))
case(COUNTS, "--cross-validate --folds 12 --cluster site", (function(m) held_out(poisson()$dev.resids(d$claims, m, 1), d$w, d$site, rmse = sqrt(weighted.mean((d$claims - m)^2, d$w))))(left_out(counts, d, d$site)))
case(SHARES, "--cross-validate --folds 58", (function(p) held_out(binomial()$dev.resids(d$hits / d$tries, p, d$tries), accuracy = sum(ifelse(p > 0.5, d$hits, d$tries - d$hits)) / sum(d$tries)))(left_out(shares, d)))
case(SOFTMAX, "--cross-validate --folds 60", (function(p) held_out(-2 * log(p[cbind(1:n, factor(whole$kind))]), accuracy = mean(max.col(p, "first") == as.integer(factor(whole$kind)))))(
  t(sapply(1:n, function(i) prop.table(exp(c(0, c(1, whole$x[i]) %*% matrix(coef(update(softmax, subset = row != i))[1:4], 2))))))))
case(DECAY, "--cross-validate --folds 60", held_out((whole$level - left_out(decay, whole))^2))
case(LOGLIK, "--cross-validate --folds 60", held_out(binomial()$dev.resids(whole$ok, left_out(simple, whole), 1)))

writeLines(c("[", paste0(cases, c(rep(",", length(cases) - 1), "")), "]"), "cases.json")
