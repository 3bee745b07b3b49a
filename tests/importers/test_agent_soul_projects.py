from agentlife.importers.plugins.agent_soul_projects import hash_of


def test_a_folder_hashes_as_in_agent_soul():
    assert (hash_of("D:\\code\\Tide Table"), hash_of("D:\\兴趣\\陶艺\\")) == ("4db0679e", "e3e58e5a")
