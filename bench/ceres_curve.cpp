// Fits the curve of curves.py with Ceres, on an exact Jacobian and all cores. Prints the seconds of the solve
// and the estimates. The rows are cut into residual blocks, which is how Ceres shares them among threads.
//
// usage: ceres_curve ROWS FILE TOLERANCE qr|cholesky START..., where FILE holds each row's x and y as
// doubles.
#include <ceres/ceres.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <fstream>
#include <string>
#include <thread>
#include <vector>

namespace {

constexpr int PARAMETERS = 5;
constexpr long BLOCK_ROWS = 1024;
constexpr int FIRST_START = 5;

// a*exp(-k*x) + h*exp(-((x - m)/w)^2)
class Block final : public ceres::CostFunction {
  public:
    Block(const double *rows, int count) : rows_(rows) {
        set_num_residuals(count);
        mutable_parameter_block_sizes()->push_back(PARAMETERS);
    }

    bool Evaluate(const double *const *parameters, double *residuals, double **jacobians) const override {
        const double *p = parameters[0];
        const double a = p[0], k = p[1], h = p[2], m = p[3], per_width = 1 / p[4];
        for (long i = 0; i < num_residuals(); i++) {
            const double x = rows_[2 * i], u = (x - m) * per_width;
            const double decay = std::exp(-k * x), peak = std::exp(-u * u),
                         side = 2 * h * peak * u * per_width;
            residuals[i] = a * decay + h * peak - rows_[2 * i + 1];
            if (jacobians != nullptr && jacobians[0] != nullptr) {
                const std::array<double, PARAMETERS> slopes = {decay, -a * x * decay, peak, side, side * u};
                std::copy(slopes.begin(), slopes.end(), jacobians[0] + PARAMETERS * i);
            }
        }
        return true;
    }

  private:
    const double *rows_;
};

} // namespace

int main(int argc, char **argv) {
    if (argc != FIRST_START + PARAMETERS) {
        std::fputs("usage: ceres_curve ROWS FILE TOLERANCE qr|cholesky START...\n", stderr);
        return 2;
    }
    const long count = std::stol(argv[1]);
    std::vector<double> rows(2 * count);
    std::ifstream file(argv[2], std::ios::binary);
    if (!file.read(reinterpret_cast<char *>(rows.data()), static_cast<long>(rows.size() * sizeof(double)))) {
        std::perror(argv[2]);
        return 1;
    }
    std::array<double, PARAMETERS> estimates{};
    for (int j = 0; j < PARAMETERS; j++) {
        estimates[j] = std::stod(argv[FIRST_START + j]);
    }
    ceres::Solver::Options options;
    options.function_tolerance = std::stod(argv[3]);
    options.linear_solver_type =
        std::string(argv[4]) == "qr" ? ceres::DENSE_QR : ceres::DENSE_NORMAL_CHOLESKY;
    options.num_threads = static_cast<int>(std::thread::hardware_concurrency());
    options.logging_type = ceres::SILENT;

    const auto began = std::chrono::steady_clock::now();
    ceres::Problem problem;
    for (long first = 0; first < count; first += BLOCK_ROWS) {
        auto *block = new Block(&rows[2 * first], static_cast<int>(std::min(BLOCK_ROWS, count - first)));
        problem.AddResidualBlock(block, nullptr, estimates.data());
    }
    ceres::Solver::Summary summary;
    ceres::Solve(options, &problem, &summary);
    std::printf("%.9f", std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count());
    for (const double estimate : estimates) {
        std::printf(" %.17g", estimate);
    }
    std::puts("");
    return summary.IsSolutionUsable() ? 0 : 1;
}
