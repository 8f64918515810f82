// Finds the run's processes. Orphans become the runner's children, so none can slip away.
#include <dirent.h>

static void adoptOrphans()
{
    const int setChildSubreaper = 36;  // old headers lack PR_SET_CHILD_SUBREAPER
    prctl(setChildSubreaper, 1);
}

typedef std::multimap<pid_t, pid_t> ChildrenByParent;

static ChildrenByParent listProcesses()
{
    ChildrenByParent children;
    DIR *processes = opendir("/proc");
    if (!processes) return children;
    while (const dirent *entry = readdir(processes)) {
        const pid_t process = atoi(entry->d_name);
        if (!process) continue;
        int file = open((std::string("/proc/") + entry->d_name + "/stat").c_str(), O_RDONLY);
        std::string status;
        readSome(file, status);
        closeOnce(file);
        const size_t nameEnd = status.rfind(") ");  // then the state's letter and the parent
        if (nameEnd != std::string::npos) children.insert(std::make_pair(atoi(status.c_str() + nameEnd + 3), process));
    }
    closedir(processes);
    return children;
}

static void signalDescendants(int number)
{
    const ChildrenByParent children = listProcesses();
    std::vector<pid_t> parents(1, getpid());
    while (!parents.empty()) {
        const pid_t parent = parents.back();
        parents.pop_back();
        const ChildrenByParent::const_iterator end = children.upper_bound(parent);
        for (ChildrenByParent::const_iterator child = children.lower_bound(parent); child != end; ++child) {
            kill(child->second, number);
            parents.push_back(child->second);
        }
    }
}

// Gives them a moment to die. Callers repeat it, since one may have forked meanwhile.
static void killDescendants()
{
    signalDescendants(SIGKILL);
    usleep(2000);
}

// In seconds.
static const double KillLimit = 5;

static volatile pid_t guarded;
static void passOnEnd(int)
{
    if (guarded) kill(guarded, SIGTERM);
}

// Splits the runner in two, so that if either half is killed the other ends the run. Returns in the half that works.
static void forkGuard()
{
    const pid_t guard = getpid();
    adoptOrphans();
    guarded = orDie(fork(), "fork");
    if (!guarded) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        if (getppid() != guard) _exit(125);
        adoptOrphans();
        return;
    }
    signal(SIGHUP, passOnEnd);
    signal(SIGINT, passOnEnd);
    signal(SIGTERM, passOnEnd);
    int status = 0;
    while (waitpid(guarded, &status, 0) < 0 && errno == EINTR) {}
    guarded = 0;
    const double deadline = now() + KillLimit;
    while (waitpid(-1, 0, WNOHANG) >= 0 && now() < deadline) killDescendants();
    _exit(WIFEXITED(status) ? WEXITSTATUS(status) : 125);
}
