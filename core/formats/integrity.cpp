#include "core/formats/integrity.h"

#include "core/analysis/check.h"
#include "core/base/text.h"
#include "core/io/archive.h"

namespace nodeglass {
namespace {

std::vector<std::string> faults_in(const std::shared_ptr<const File>& file, const Progress& progress) {
    try {
        if (file && is_zip(*file))
            return find_damaged_members(file, progress);
    } catch (const InvalidArgumentError&) { // It only starts like an archive, or else its reader has said so.
    }
    return {};
}

} // namespace

std::vector<Problem> check_integrity(const ModelData& model, const Progress& progress) {
    std::vector<Problem> problems;
    for (const std::shared_ptr<const File>& file : {model.stored.file, model.companion})
        for (const std::string& fault : faults_in(file, progress))
            problems.push_back({Severity::Error, cat("in ", quote(file_name(file->path())), ", the ", fault)});
    if (problems.size() > kMaxProblems) {
        const size_t unlisted = problems.size() - kMaxProblems;
        problems.resize(kMaxProblems);
        problems.push_back({Severity::Error, cat(count_of(unlisted, "more damaged member"), " not listed")});
    }
    return problems;
}

} // namespace nodeglass
